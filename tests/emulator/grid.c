/* Runs a kernel. A thread runs until it must meet others, pauses, or has had its turn. Every access is
 * checked. As on a real GPU, a thread learns of its bad store only at a fence. */
#include "ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, TURN = 2000, FRAME_ALIGNMENT = 128, HELPER_STACK_BYTES = 512 << 10, POISON = 0xFF };

typedef struct frame {
  const function *code;
  const instruction *next;
  struct frame *caller;
  uint64_t registers[];
} frame;

typedef enum { RUNNING, IN_WARP_CALL, AT_BARRIER, ENDED } thread_state;

typedef struct {
  frame *top;
  char *stack;
  thread_state state;
} thread;

typedef struct {
  const launch *work;
  thread *threads;
  char *shared;
  size_t stack_bytes;
  CUresult fault, late_fault;
} block;

static size_t aligned(size_t bytes) {
  return (bytes + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
}
static size_t head_bytes(const function *code) { return aligned(sizeof(frame) + 8 * code->registers); }
static size_t whole_bytes(const function *code) { return head_bytes(code) + aligned(code->frame_bytes); }

static uint64_t value_of(const frame *top, operand from) { return top->registers[from.base] + from.number; }
static void *address_of(const frame *top, operand from) { return (void *)value_of(top, from); }

static bool within(uint64_t address, size_t bytes, const char *start, size_t length) {
  return bytes <= length && address - (uintptr_t)start <= length - bytes;
}

static CUresult check_access(const block *all, const thread *self, uint64_t address, size_t bytes,
                             bool atomic) {
  if (address % bytes) return CUDA_ERROR_MISALIGNED_ADDRESS;
  if (within(address, bytes, self->stack, all->stack_bytes))
    return atomic ? CUDA_ERROR_INVALID_ADDRESS_SPACE : CUDA_SUCCESS;
  const launch *work = all->work;
  return within(address, bytes, work->parameters, work->entry->parameters->bytes) ||
                 within(address, bytes, all->shared, work->shared_bytes) || is_reachable(address, bytes)
             ? CUDA_SUCCESS
             : CUDA_ERROR_ILLEGAL_ADDRESS;
}

/* A load that is not coherent is undefined if the kernel's life overlaps a write. Most writes are remembered.
 */
static void check_coherence(const launch *work, const instruction *step, const char *address) {
  static struct {
    const char *address;
    uint64_t writer;
  } writes[1 << 16];
  __typeof__(*writes) *last = &writes[(uintptr_t)address / 4 % (sizeof writes / sizeof *writes)];
  if (step->code != OP_ld)
    *last = (__typeof__(*last)){address, work->number};
  else if (HAS(step, nc) && work->overlapped && last->address == address && last->writer == work->overlapped)
    give_up("%s started early, but takes the output of the kernel before it to be constant",
            work->entry->name);
}

static void access_memory(block *all, thread *self, const instruction *step) {
  frame *top = self->top;
  const operand *operands = step->operands;
  const size_t size = step->type.bits / 8;
  const bool stores = step->code == OP_st;
  const size_t count = (size_t)(stores ? step->count - 1 : step->results);
  char *address = address_of(top, operands[stores ? 0 : count]);
  const CUresult fault = check_access(all, self, (uintptr_t)address, count * size, step->code == OP_atom);
  if (fault) *(stores ? &all->late_fault : &all->fault) = fault;
  for (size_t k = 0; k < count && !fault; k++, address += size) {
    uint64_t value = 0, old = 0;
    check_coherence(all->work, step, address);
    if (stores) value = value_of(top, operands[1 + k]);
    if (!stores) memcpy(&old, address, size);
    if (step->code == OP_atom)
      value =
          combine_atomically(step, old, value_of(top, operands[2]), value_of(top, operands[step->count - 1]));
    if (step->code != OP_ld) memcpy(address, &value, size);
    if (!stores) top->registers[operands[k].base] = extended(old, step->type);
  }
}

/* With several operands on one side, it packs or unpacks them. */
static void move(frame *top, const instruction *step) {
  const int results = step->results, sources = step->count - results;
  if (results == sources) {
    for (int k = 0; k < results; k++)
      top->registers[step->operands[k].base] = value_of(top, step->operands[results + k]);
    return;
  }
  const value_type part = {'b', (uint8_t)(step->type.bits / (results * sources))};
  uint64_t whole = 0;
  for (int k = 0; k < sources; k++)
    whole |= extended(value_of(top, step->operands[results + k]), results > 1 ? step->type : part)
             << k * part.bits;
  for (int k = 0; k < results; k++) top->registers[step->operands[k].base] = whole >> k * part.bits;
}

static frame *new_frame(char *place, const function *code, frame *caller) {
  frame *made = (frame *)place;
  *made = (frame){code, code->steps, caller};
  if (caller) memcpy(made->registers, caller->registers, SINK * sizeof *made->registers);
  made->registers[FRAME] = (uintptr_t)place + head_bytes(code);
  return made;
}

static void fail_assertion(block *all, const frame *top, const operand *arguments) {
  const char *const *texts[] = {address_of(top, arguments[0]), address_of(top, arguments[1])};
  fprintf(stderr, "%s: Assertion `%s` failed.\n", *texts[1], *texts[0]);
  all->fault = CUDA_ERROR_ASSERT;
}

static void call(block *all, thread *self, const instruction *step) {
  frame *caller = self->top;
  const function *code = address_of(caller, step->operands[step->results]);
  const operand *arguments = step->operands + step->results + 1;
  char *place = (char *)caller + whole_bytes(caller->code);
  if (!code->steps && strcmp(code->name, "vprintf") == 0) {
    const char *const *given[] = {address_of(caller, arguments[0]), address_of(caller, arguments[1])};
    const int taken = print_for_kernel(*given[0], *given[1]);
    if (step->results) memcpy(address_of(caller, *step->operands), &taken, sizeof taken);
  } else if (!code->steps) {
    if (strcmp(code->name, "__assertfail") != 0) give_up("%s is not emulated", code->name);
    fail_assertion(all, caller, arguments);
  } else if (!within((uintptr_t)place, whole_bytes(code), self->stack, all->stack_bytes)) {
    all->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  } else {
    self->top = new_frame(place, code, caller);
    for (size_t k = (size_t)step->results; k < code->parameter_count; k++, arguments++)
      memcpy(address_of(self->top, code->parameters[k]), address_of(caller, *arguments), arguments->bytes);
  }
}

static void leave_function(thread *self) {
  frame *callee = self->top, *caller = self->top = callee->caller;
  const instruction *step = caller->next - 1;
  if (step->results)
    memcpy(address_of(caller, *step->operands), address_of(callee, *callee->code->parameters),
           step->operands->bytes);
}

static void take_turn(block *all, thread *self) {
  for (int left = TURN; left > 0 && self->state == RUNNING && !all->fault; left--) {
    frame *top = self->top;
    const instruction *step = top->next++;
    if (step->guarded && (top->registers[step->guard] & 1) == step->negated) continue;
    switch (step->code) {
    case OP_mov: move(top, step); break;
    case OP_selp:
      top->registers[step->operands->base] =
          value_of(top, step->operands[2 - (value_of(top, step->operands[3]) & 1)]);
      break;
    case OP_ld:
    case OP_st:
    case OP_atom: access_memory(all, self, step); break;
    case OP_isspacep:
      top->registers[step->operands->base] =
          within(value_of(top, step->operands[1]), 1, self->stack, all->stack_bytes);
      break;
    case OP_fence: all->fault = all->late_fault; break;
    case OP_bra: top->next = top->code->steps + step->operands->number; break;
    case OP_call: call(all, self, step); break;
    case OP_ret:
    case OP_exit:
      if (step->code == OP_ret && top->caller)
        leave_function(self);
      else
        self->state = ENDED;
      break;
    case OP_trap: all->fault = CUDA_ERROR_LAUNCH_FAILED; break;
    case OP_griddepcontrol: break;
    case OP_nanosleep: return;
    case OP_barrier: self->state = AT_BARRIER; break;
    case OP_bar:
    case OP_activemask:
    case OP_shfl:
    case OP_vote:
    case OP_match: self->state = IN_WARP_CALL; break;
    default: {
      uint64_t values[4] = {0};
      for (int k = 1; k < step->count; k++) values[k - 1] = value_of(top, step->operands[k]);
      top->registers[step->operands->base] = compute(step, values, &top->registers[CARRY]);
    }
    }
  }
}

static const instruction *warp_call_of(const thread *lane) {
  return lane->state == IN_WARP_CALL ? lane->top->next - 1 : NULL;
}

static uint32_t members_of(const thread *lane) {
  const instruction *step = warp_call_of(lane);
  return (uint32_t)value_of(lane->top, step->operands[step->count - 1]);
}

#define EACH_LANE(lane, mask)                                                     \
  for (uint32_t lane##_and_later = (mask), lane;                                  \
       lane##_and_later && (lane = (uint32_t)__builtin_ctz(lane##_and_later), 1); \
       lane##_and_later &= lane##_and_later - 1)

/* The lanes that make the call together with `first`, or none if some have yet to come. */
static uint32_t party_of(const thread *lanes, uint32_t alive, const thread *first) {
  const instruction *step = warp_call_of(first);
  uint32_t party = 0;
  EACH_LANE(lane, step->code == OP_activemask ? alive : alive & members_of(first)) {
    const instruction *other = warp_call_of(&lanes[lane]);
    if (step->code == OP_activemask)
      party |= (uint32_t)(other == step) << lane;
    else if (other && other->code == step->code && members_of(&lanes[lane]) == members_of(first))
      party |= 1u << lane;
    else
      return 0;
  }
  return party;
}

static void make_warp_call(thread *lanes, uint32_t party) {
  uint64_t given[WARP];
  memset(given, POISON, sizeof given);
  EACH_LANE(lane, party) {
    const instruction *step = warp_call_of(&lanes[lane]);
    if (step->count > 1)
      given[lane] = extended(value_of(lanes[lane].top, step->operands[step->results]), step->type);
  }
  EACH_LANE(lane, party) {
    frame *top = lanes[lane].top;
    const instruction *step = warp_call_of(&lanes[lane]);
    uint64_t result = step->code == OP_activemask ? party : 0;
    if (step->code == OP_shfl) result = given[value_of(top, step->operands[step->results + 1]) % WARP];
    if (step->code == OP_vote || step->code == OP_match) EACH_LANE(other, party)
    result |= (step->code == OP_vote ? given[other] & 1 : given[other] == given[lane]) << other;
    if (HAS(step, all) && result != party) result = 0;
    if (step->code != OP_bar) top->registers[step->operands->base] = result;
    if (step->results > 1) top->registers[step->operands[1].base] = result != 0;
    lanes[lane].state = RUNNING;
  }
}

/* Gives whether any lane can go on. */
static bool run_warp(block *all, thread *lanes, unsigned count) {
  uint32_t alive = 0;
  for (unsigned lane = 0; lane < count; lane++) {
    take_turn(all, &lanes[lane]);
    alive |= (uint32_t)(lanes[lane].state != ENDED) << lane;
  }
  bool running = false;
  EACH_LANE(lane, alive) {
    if (lanes[lane].state == IN_WARP_CALL) make_warp_call(lanes, party_of(lanes, alive, &lanes[lane]));
    running |= lanes[lane].state == RUNNING;
  }
  return running;
}

/* Gives whether it let any thread pass. */
static bool open_barrier(block *all) {
  bool any = false;
  for (thread *one = all->threads; one < all->threads + all->work->threads; one++) {
    if (one->state == IN_WARP_CALL) give_up("%s waits for a lane that never comes", all->work->entry->name);
    if (one->state != AT_BARRIER) continue;
    one->state = RUNNING;
    any = true;
  }
  return any;
}

static void run_block(block *all, char *stacks, unsigned x, unsigned y) {
  const launch *work = all->work;
  memset(all->shared, POISON, work->shared_bytes);
  for (unsigned k = 0; k < work->threads; k++) {
    char *stack = stacks + k * all->stack_bytes;
    const uint64_t built_in[SINK] = {[PARAMETERS] = (uintptr_t)work->parameters,
                                     [SHARED] = (uintptr_t)all->shared,
                                     [THREAD] = k,
                                     [THREADS] = work->threads,
                                     [BLOCK_X] = x,
                                     [BLOCK_Y] = y,
                                     [BLOCKS_X] = work->grid[0],
                                     [BLOCKS_Y] = work->grid[1],
                                     [LANE] = k % WARP};
    memcpy(((frame *)stack)->registers, built_in, sizeof built_in);
    all->threads[k] = (thread){new_frame(stack, work->entry, NULL), stack, RUNNING};
  }
  for (bool running = true; running && !all->fault;) {
    running = false;
    for (unsigned first = 0; first < work->threads; first += WARP)
      running |=
          run_warp(all, all->threads + first, work->threads - first < WARP ? work->threads - first : WARP);
    if (!running && !all->fault) running = open_barrier(all);
  }
}

CUresult run_grid(const launch *work) {
  /* It is kept, since fresh pages would cost more than most kernels. */
  static char *memory;
  static size_t memory_bytes;
  block all = {.work = work,
               .threads = zeroed(work->threads * sizeof(thread)),
               .stack_bytes = whole_bytes(work->entry)};
  for (size_t k = 0; k < work->entry->step_count; k++)
    if (work->entry->steps[k].code == OP_call)
      all.stack_bytes = whole_bytes(work->entry) + HELPER_STACK_BYTES;
  const size_t needed = aligned(work->shared_bytes) + work->threads * all.stack_bytes;
  if (!memory || needed > memory_bytes) {
    free(memory);
    if (!(memory = aligned_alloc(FRAME_ALIGNMENT, memory_bytes = needed))) give_up("out of memory");
  }
  all.shared = memory;
  for (unsigned y = 0; y < work->grid[1] && !all.fault; y++)
    for (unsigned x = 0; x < work->grid[0] && !all.fault; x++)
      run_block(&all, memory + aligned(work->shared_bytes), x, y);
  free(all.threads);
  return all.fault ? all.fault : all.late_fault;
}
