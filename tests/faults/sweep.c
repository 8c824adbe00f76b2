#include "sweep.h"

#include "intercept.h"
#include <stdio.h>
#include <string.h>

/* More than Teff keeps of the records of ended views, queues and spans. */
enum { RECORDS = 160, SPAN_RECORDS = 4200, MOST_KEPT = 16 };

static struct {
  teff_handle_ *views[MOST_KEPT];
  int view_count;
  void (*end)(void);
  double result;
  int errors;
  teff_status code;
  char message[1024];
  jmp_buf after_fatal_error;
} trial;

void keep_(teff_handle_ *view) {
  for (int k = 0; k < trial.view_count; k++)
    if (trial.views[k] == view) return;
  assert_true(trial.view_count < MOST_KEPT);
  trial.views[trial.view_count++] = view;
}

void at_end(void (*function)(void)) { trial.end = function; }

bool answer(bool worked, double result) {
  if (worked) trial.result = result;
  return worked;
}

static char *element_of(const teff_any_span *span, size_t size, teff_index number) {
  teff_index offset = 0;
  for (int axis = span->rank - 1; axis >= 0; number /= span->extent[axis--])
    offset += number % span->extent[axis] * span->stride[axis];
  return (char *)span->data + offset * (teff_index)size;
}

static teff_index count_of(const teff_any_view *view) {
  teff_index count = 1;
  for (int axis = 0; axis < view->rank; axis++) count *= view->extent[axis];
  return count;
}

void seed_on_(teff_side side, teff_any_view view) {
  const teff_element element = teff_any_element(view);
  uint64_t seed = (uint64_t)teff_any_label(view)[0] << 32;
  teff_any_span span;
  teff_any_open(view, TEFF_HOST, TEFF_WRITE, &span);
  for (teff_index number = 0, count = count_of(&view); number < count; number++) {
    const uint64_t drawn = random_below(&seed, 100);
    const double reals[] = {(double)drawn, 1};
    const bool is_real = element.kind == TEFF_REAL || element.kind == TEFF_COMPLEX;
    memcpy(element_of(&span, element.size, number), is_real ? (const void *)reals : &drawn, element.size);
  }
  teff_any_close(view);
  teff_any_open(view, side, TEFF_WRITE, &span);
  teff_any_close(view);
}

/* Zeroes do not count, so neither does a container's spare room. Nor does the order of a map's entries. */
static void add_to_digest(const teff_allocation_info *info, void *digest) {
  if (strcmp(info->label, "formula") == 0) return; /* whose steps have padding */
  const size_t size = teff_any_element(info->view).size;
  const bool ordered = strcmp(info->label, "map") != 0;
  teff_any_span span;
  assert_int_equal(teff_any_open(info->view, TEFF_HOST, TEFF_READ, &span), TEFF_OK);
  for (teff_index number = 0, count = count_of(&info->view); number < count; number++) {
    const char *element = element_of(&span, size, number);
    uint64_t bits = 0;
    for (size_t k = 0; k < size; k++) bits = bits * 257 + (unsigned char)element[k];
    uint64_t seed = bits * 1000003 + (ordered ? (uint64_t)number << 40 : 0) + (uint64_t)info->label[0];
    if (bits) *(uint64_t *)digest += random_below(&seed, UINT64_MAX);
  }
  teff_any_close(info->view);
  *(uint64_t *)digest += (uint64_t)info->use_count;
}

static uint64_t digest_of_all(void) {
  uint64_t digest;
  memcpy(&digest, &trial.result, sizeof digest);
  teff_each_allocation(add_to_digest, &digest);
  return digest;
}

static void note_error(const teff_error *error, void *context) {
  (void)context;
  if (trial.errors++ == 0) snprintf(trial.message, sizeof trial.message, "%s", error->message);
  trial.code = error->code;
  if (error->code == TEFF_ERROR_KERNEL) longjmp(trial.after_fatal_error, 1);
}

static void begin_trial(void (*prepare)(void)) {
  memset(&trial, 0, sizeof trial);
  prepare();
  if (trial.errors) fail_msg("while preparing: %s", trial.message);
}

static holdings end_trial(void) {
  trial.errors = 0;
  if (trial.end) trial.end();
  while (trial.view_count) {
    teff_handle_ *view = trial.views[--trial.view_count];
    teff_release_(view);
    *view = (teff_handle_){0};
  }
  /* An ended view's record keeps its label until it is reused. */
  teff_view(int, 0) views[RECORDS];
  for (int k = 0; k < RECORDS; k++) views[k] = teff_new(int, "");
  for (int k = 0; k < RECORDS; k++) teff_release(&views[k]);
  for (int k = 0; k < RECORDS; k++) views[k] = teff_new(int, ""), teff_release(&views[k]);
  teff_shutdown();
  if (trial.errors) fail_msg("while ending: %s", trial.message);
  assert_int_equal(teff_report_leaks(), 0);
  return libteff_holds();
}

/* Teff keeps the records of ended queues, and under debug of closed spans. */
static void make_records(void) {
  TEFF_SCOPED teff_view(int, 0) view = teff_new(int, "");
  for (int k = 0; k < SPAN_RECORDS; k++) teff_open_read(view, TEFF_HOST), teff_close(view);
  teff_queue *queues[RECORDS];
  for (int k = 0; k < RECORDS; k++) queues[k] = teff_queue_new(TEFF_HOST);
  for (int k = 0; k < RECORDS; k++) teff_queue_free(queues[k]);
}

typedef struct {
  void (*prepare)(void);
  bool (*attempt)(void);
  promise kept;
  uint64_t before, after;
  holdings idle;
  int faults;
} operation;

static bool attempt_until_fatal(bool (*attempt)(void)) {
  return setjmp(trial.after_fatal_error) == 0 ? attempt() : false;
}

static const char *judge(const operation *tried, bool worked) {
  if (trial.errors == 0 && !worked) return "it failed with no error";
  if (trial.errors == 0) return digest_of_all() == tried->after ? NULL : "it gave a wrong result";
  if (trial.errors > 1) return "it reported several errors";
  if (worked) return "it reported an error, but seemed to work";
  if (trial.code == TEFF_ERROR_KERNEL) return tried->kept == ATOMIC_OR_FATAL ? NULL : "the error was fatal";
  if (trial.code != TEFF_ERROR_MEMORY && trial.code != TEFF_ERROR_BACKEND) return "the code was wrong";
  if (!strstr(trial.message, "memory") && !strstr(trial.message, "no room") &&
      !strstr(trial.message, "thread"))
    return "the message does not give the cause";
  if (tried->kept != REPEATABLE && digest_of_all() != tried->before) return "it changed something";
  if (!tried->attempt()) return "it failed again";
  return digest_of_all() == tried->after ? NULL : "repeating it gave a wrong result";
}

/* Gives whether to go on: the operation made that many calls. What Teff takes only once, such as a row of the
 * profile or the code of a kernel that has become hot, is no leak, so a trial that seems to leak is repeated.
 */
static bool run_trial(operation *tried, long number, bool lasting) {
  enum { MOST_SINGLE_GAINS = 6 };
  const char *failed = NULL, *verdict = NULL;
  char message[sizeof trial.message];
  for (int leaks = 0; !verdict; leaks++) {
    begin_trial(tried->prepare);
    fail_call(number, lasting);
    const bool worked = attempt_until_fatal(tried->attempt);
    failed = stop_failing();
    verdict = judge(tried, worked);
    memcpy(message, trial.message, sizeof message);
    const holdings before = tried->idle;
    tried->idle = end_trial();
    if (verdict || memcmp(&before, &tried->idle, sizeof before) == 0) break;
    if (leaks == MOST_SINGLE_GAINS) verdict = "it leaked";
  }
  if (verdict)
    print_error("with call %ld (%s)%s failing, %s: %s\n", number, failed ? failed : "none",
                lasting ? " and all later ones" : "", verdict, message);
  tried->faults += verdict != NULL;
  return failed && tried->faults < 3;
}

void sweep(void (*prepare)(void), bool (*attempt)(void), promise kept) {
  operation tried = {.prepare = prepare, .attempt = attempt, .kept = kept};
  teff_on_error(note_error, NULL);
  make_records();
  teff_shutdown();
  begin_trial(prepare);
  tried.before = digest_of_all();
  end_trial();
  begin_trial(prepare);
  if (!attempt_until_fatal(attempt)) fail_msg("with no call failing: %s", trial.message);
  tried.after = digest_of_all();
  tried.idle = end_trial();

  long number = 1;
  while (run_trial(&tried, number, false) && run_trial(&tried, number, true)) number++;
  print_message("%ld calls failed in turn\n", number - 1);
  assert_int_equal(tried.faults, 0);
  assert_int_equal(tried.idle.threads + tried.idle.driver_objects + tried.idle.device_bytes, 0);
}
