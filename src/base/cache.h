/* The host's cache lines. */
#ifndef BASE_CACHE_H
#define BASE_CACHE_H

/* Processors fetch lines in pairs, so what two threads write is kept a pair apart. */
enum { CACHE_LINE = 64, LINE_PAIR = 2 * CACHE_LINE };

#endif
