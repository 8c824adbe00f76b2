/* printf for any format. The GPU's driver knows only part of C's formats, so the format and its arguments are
 * rewritten into that part first. Each argument comes in a slot of 8 bytes. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int vprintf(const char *format, const void *arguments);
int teff_device_printf(const char *format, const uint64_t *slots, size_t count);

/* The driver takes 32 arguments. Output that needs more room is printed in several parts. */
enum { MOST_ARGUMENTS = 32, TEXT_BYTES = 512, LONGEST_CONVERSION = 40 };

enum { LEFT = 1, PLUS = 2, BLANK = 4, ALTERNATE = 8, ZEROS = 16 };
static const char flag_letters[] = "-+ #0'I";

typedef struct {
  uint64_t slots[MOST_ARGUMENTS];
  char text[TEXT_BYTES];
  int count, length;
} output;

typedef struct {
  const char *at;
  const uint64_t *slots;
  size_t count, next;
} input;

typedef struct {
  int flags, width, precision; /* the precision is negative if there is none */
  int bits;                    /* of an integer */
  char letter;
  uint64_t value;
} conversion;

#define OUT_OF_LINE static __attribute__((noinline))

static int place_in(const char *letters, char letter) {
  for (int i = 0; letters[i]; i++)
    if (letters[i] == letter) return i;
  return -1;
}

OUT_OF_LINE void flush(output *out) {
  out->text[out->length] = 0;
  if (out->length) vprintf(out->text, out->slots);
  out->count = out->length = 0;
}

static void append(output *out, char c) { out->text[out->length++] = c; }

OUT_OF_LINE void append_number(output *out, int number) {
  int power = 1;
  while (number / power >= 10) power *= 10;
  for (; power; power /= 10) append(out, (char)('0' + number / power % 10));
}

OUT_OF_LINE void put_repeated(output *out, char c, int count) {
  for (; count > 0; count--) {
    if (out->length + (int)sizeof "%%" > TEXT_BYTES) flush(out);
    if (c == '%') append(out, c);
    append(out, c);
  }
}

OUT_OF_LINE void put_conversion(output *out, const conversion *given) {
  if (out->count == MOST_ARGUMENTS || out->length + LONGEST_CONVERSION > TEXT_BYTES) flush(out);
  append(out, '%');
  for (int i = 0; 1 << i <= ZEROS; i++)
    if (given->flags >> i & 1) append(out, flag_letters[i]);
  if (given->width) append_number(out, given->width);
  if (given->precision >= 0) append(out, '.'), append_number(out, given->precision);
  if (place_in("diouxX", given->letter) >= 0) append(out, 'l'), append(out, 'l');
  append(out, given->letter);
  out->slots[out->count++] = given->value;
}

static void pad(output *out, const conversion *given, int length, bool after) {
  if (after == (given->flags & LEFT)) put_repeated(out, ' ', given->width - length);
}

/* With a precision the string need not end, and the driver would read past it. */
static void put_string(output *out, const conversion *given) {
  const bool wide = given->bits == 64;
  const char *bytes = (const char *)given->value;
  const wchar_t *characters = (const wchar_t *)given->value;
  if (!bytes || (given->precision < 0 && !wide)) {
    put_conversion(out, given);
    return;
  }
  int length = 0;
  while (length != given->precision && (wide ? characters[length] : bytes[length])) length++;
  pad(out, given, length, false);
  for (int i = 0; i < length; i++) put_repeated(out, wide ? (char)characters[i] : bytes[i], 1);
  pad(out, given, length, true);
}

/* A character takes half a slot in the driver's list, so it goes into the text if it can. */
static void put_character(output *out, const conversion *given) {
  if (!(char)given->value) {
    put_conversion(out, given);
    flush(out);
    return;
  }
  pad(out, given, 1, false);
  put_repeated(out, (char)given->value, 1);
  pad(out, given, 1, true);
}

static void put_binary(output *out, const conversion *given) {
  const int digits = given->value ? 64 - __builtin_clzll(given->value) : 0;
  const int prefix = given->flags & ALTERNATE && digits ? 2 : 0;
  int shown = given->precision < 0 ? 1 : given->precision;
  if (given->precision < 0 && (given->flags & (ZEROS | LEFT)) == ZEROS && given->width > prefix)
    shown = given->width - prefix;
  if (shown < digits) shown = digits;
  pad(out, given, prefix + shown, false);
  put_repeated(out, '0', prefix / 2);
  put_repeated(out, given->letter, prefix / 2);
  put_repeated(out, '0', shown - digits);
  for (int i = digits; i--;) put_repeated(out, (char)('0' + (given->value >> i & 1)), 1);
  pad(out, given, prefix + shown, true);
}

static bool take(input *in, char c) { return *in->at == c && in->at++; }

OUT_OF_LINE int take_number(input *in) {
  unsigned number = 0;
  while (*in->at >= '0' && *in->at <= '9') number = 10 * number + (unsigned)(*in->at++ - '0');
  return (int)(number & INT32_MAX);
}

/* The n of "n$", or 0. */
static int take_position(input *in) {
  const char *start = in->at;
  const int position = take_number(in);
  if (take(in, '$')) return position;
  in->at = start;
  return 0;
}

static uint64_t take_argument(input *in, int position) {
  const size_t index = position ? (size_t)position - 1 : in->next++;
  return index < in->count ? in->slots[index] : 0;
}

OUT_OF_LINE int take_amount(input *in) {
  return take(in, '*') ? (int)take_argument(in, take_position(in)) : take_number(in);
}

static int take_bits(input *in) {
  if (take(in, 'h')) return take(in, 'h') ? 8 : 16;
  if (take(in, 'w')) {
    const bool fastest = take(in, 'f');
    const int bits = take_number(in);
    return bits < 8 || bits > 64 || (fastest && bits > 8) ? 64 : bits;
  }
  int bits = 32;
  for (; place_in("lLqjzZt", *in->at) >= 0; in->at++) bits = 64;
  return bits;
}

static conversion take_conversion(input *in) {
  conversion found = {0};
  const int position = take_position(in);
  for (int flag; (flag = place_in(flag_letters, *in->at)) >= 0; in->at++) found.flags |= 1 << flag;
  found.width = take_amount(in);
  if (found.width < 0) found.flags |= LEFT, found.width = (int)(-(unsigned)found.width & INT32_MAX);
  found.precision = take(in, '.') ? take_amount(in) : -1;
  found.bits = take_bits(in);
  found.letter = *in->at;
  in->at += found.letter != 0;
  if (found.letter == 'C' || found.letter == 'S') found.letter += 'a' - 'A', found.bits = 64;
  if (place_in("diouxXbBeEfFgGaAcspn", found.letter) >= 0) found.value = take_argument(in, position);
  const int spare = 64 - found.bits;
  if (place_in("di", found.letter) >= 0) found.value = (uint64_t)((int64_t)(found.value << spare) >> spare);
  if (place_in("ouxXbB", found.letter) >= 0) found.value = found.value << spare >> spare;
  return found;
}

static bool is_finite(uint64_t real) { return (real >> 52 & 0x7ff) != 0x7ff; }

__attribute__((noinline)) int teff_device_printf(const char *format, const uint64_t *slots, size_t count) {
  input in = {format, slots, count, 0};
  output out;
  out.count = out.length = 0;
  while (*in.at) {
    const char *start = in.at;
    if (!take(&in, '%')) {
      put_repeated(&out, *in.at++, 1);
      continue;
    }
    conversion next = take_conversion(&in);
    /* %F differs from %f only in writing INF and NAN, as %E does. */
    if (next.letter == 'F') next.letter = is_finite(next.value) ? 'f' : 'E';
    if (next.letter == 's')
      put_string(&out, &next);
    else if (next.letter == 'c')
      put_character(&out, &next);
    else if (next.letter == 'b' || next.letter == 'B')
      put_binary(&out, &next);
    else if (next.letter == '%')
      put_repeated(&out, '%', 1);
    else if (place_in("diouxXeEfgGaAp", next.letter) >= 0)
      put_conversion(&out, &next);
    else if (next.letter != 'n')
      while (start < in.at) put_repeated(&out, *start++, 1);
  }
  flush(&out);
  return (int)count;
}
