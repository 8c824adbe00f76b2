/* Starting and stopping, queues, and the memory pools. */
#ifndef TEFF_RUNTIME_H
#define TEFF_RUNTIME_H

#include "detail/lib/hide_macros.h"

#include "element.h"
#include "error.h"

TEFF_BEGIN_C_

typedef void teff_share(void *job, int worker);

/* The caller's own threads, such as TBB's. `run` calls share(job, worker) once for each worker from 0 to
 * count - 1, on any threads, together or one after another, and returns when all have returned. It is called
 * by whichever threads launch, perhaps several at once. While it waits, it must not give its thread other
 * work that uses Teff. */
typedef struct {
  void (*run)(teff_share *share, void *job, int count, void *context);
  int count;
  void *context; /* must last until teff_shutdown */
} teff_thread_pool;

/* A member left at zero comes from the environment, or has its default. */
typedef struct {
  const char *backend; /* TEFF_BACKEND */
  int threads;         /* TEFF_THREADS */
  const int *device;   /* TEFF_DEVICE_ID */
  /* Copied. Takes the place of Teff's own threads on "threads", and on the host side of "cuda". */
  const teff_thread_pool *pool;
} teff_settings;

/* Optional: the first call that needs a back end starts one. Starting twice is an error. NULL is allowed. */
TEFF_API_ teff_status teff_start(const teff_settings *settings);

/* Waits, moves all data to the host, and gives back threads, queues and device memory. Views stay valid, and
 * Teff can start again. No view may be open or wrap device memory, and no graph may exist. */
TEFF_API_ teff_status teff_shutdown(void);

/* "serial", "threads", "openmp", "cuda" or "debug"; "" if none could start. */
TEFF_API_ const char *teff_backend_name(void);

/* The most CPU threads that share a launch on the host. */
TEFF_API_ int teff_thread_count(void);

/* Whether the two sides of a view are separate memory, as on "cuda" and "debug". */
TEFF_API_ int teff_has_device_memory(void);

typedef struct {
  int id, count; /* the GPU's number, and how many the driver offers */
  int processors;
  size_t memory;
  char name[128];
} teff_device_info;

/* The GPU in use. On a CPU back end, `id` is -1 and the rest is zero. */
TEFF_API_ teff_device_info teff_device(void);

typedef struct {
  const char *path;    /* where it is looked for */
  const char *problem; /* the first reason why it gave no code, or NULL */
  int compiled,
      cached;     /* the pieces of code that it has made for this process, and that came from the cache */
  double seconds; /* that launches have waited for it */
} teff_compiler_info;

/* The compiler that fuses and specializes GPU code at run time. Without it, kernels give the same results
 * more slowly. The strings last as long as the process. */
TEFF_API_ teff_compiler_info teff_compiler(void);

/* An ordered stream of work on one side. Teff orders work on different queues wherever it shares data. */
typedef struct teff_queue teff_queue;

TEFF_API_ teff_queue *teff_queue_new(teff_side side);

/* A queue on the caller's CUDA stream, which must outlive it and not be cudaStreamPerThread. CPU back ends
 * ignore the stream. */
TEFF_API_ teff_queue *teff_queue_wrap(void *stream);

/* Waits for the queue and ends it. Threads that were using it go back to the default queue. */
TEFF_API_ teff_status teff_queue_free(teff_queue *queue);

/* Sets the calling thread's queue and gives the old one. NULL stands for the default queue. */
TEFF_API_ teff_queue *teff_use(teff_queue *queue);

/* The side that the current queue runs on, and its CUDA stream: NULL if it runs on the CPU. */
TEFF_API_ teff_side teff_queue_side(void);
TEFF_API_ void *teff_stream(void);

/* Waits for the current queue. Only timing needs it. */
TEFF_API_ teff_status teff_wait(void);

typedef struct {
  size_t used, pooled, peak;  /* bytes in views, bytes kept for reuse, and the most that `used` has been */
  size_t received, transfers; /* bytes that came from the other side, and in how many transfers */
} teff_memory_use;

TEFF_API_ teff_memory_use teff_memory(teff_side side);

/* Limits the released memory that a side keeps for reuse. With no cap, a pool sheds its oldest
 * blocks rather than grow past 1.5 times the peak use plus 64 MiB. */
TEFF_API_ teff_status teff_pool_cap(teff_side side, size_t bytes);

/* Gives all pooled memory back to the system and the driver. */
TEFF_API_ teff_status teff_pool_trim(void);

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
