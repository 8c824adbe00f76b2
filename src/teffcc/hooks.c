/* The functions that stand between a program and its libraries if its own arrays may get guards. */
#include "compiler/common/sections.h"
#include "steps.h"
#include <string.h>

__asm__(".pushsection .rodata\nallocation_text: .incbin \"" TEFF_HOOK_SOURCE "\"\n.byte 0\n.popsection");
extern __attribute__((visibility("hidden"))) const char allocation_text[];

static const char allocators[] =
    "malloc calloc realloc reallocarray aligned_alloc memalign valloc posix_memalign strdup free";

/* A system call does not fault on a protected page, but fails, and so does a transfer by another process or
 * by a network card. So these get their buffers fetched first. Each letter is an argument: one that is read
 * (r), written (w), used even after the call (l), or a list of buffers that are read (R) or written (W). The
 * first row that matches counts. */
static const struct {
  const char *functions, *arguments;
} buffers[] = {
    {"read pread pread64 __read_chk __pread_chk __pread64_chk recv recvfrom __recv_chk __recvfrom_chk", "-w"},
    {"write pwrite pwrite64 send sendto", "-r"},
    {"fread fread_unlocked __fread_chk __fread_unlocked_chk getrandom", "w"},
    {"fwrite fwrite_unlocked", "r"},
    {"readv preadv preadv64", "-W"},
    {"writev pwritev pwritev64", "-R"},
    {"setvbuf setbuf", "-l"},
    {"MPI_Send MPI_Ssend MPI_Bsend MPI_Rsend", "r"},
    {"MPI_Recv MPI_Mrecv MPI_Bcast MPI_Sendrecv_replace", "w"},
    {"MPI_Sendrecv", "r----w"},
    {"MPI_Reduce MPI_Allreduce MPI_Scan MPI_Exscan MPI_Reduce_scatter MPI_Reduce_scatter_block", "rw"},
    {"MPI_Gather MPI_Gatherv MPI_Allgather MPI_Allgatherv MPI_Scatter MPI_Alltoall MPI_Neighbor_allgather "
     "MPI_Neighbor_allgatherv MPI_Neighbor_alltoall",
     "r--w"},
    {"MPI_Scatterv MPI_Alltoallv MPI_Alltoallw MPI_Neighbor_alltoallv MPI_Neighbor_alltoallw", "r---w"},
    {"MPI_Isend MPI_Issend MPI_Ibsend MPI_Irsend MPI_Irecv MPI_Imrecv MPI_Ibcast MPI_Send_init "
     "MPI_Ssend_init "
     "MPI_Bsend_init MPI_Rsend_init MPI_Recv_init MPI_Buffer_attach MPI_Win_create MPI_Put MPI_Get MPI_Rput "
     "MPI_Rget "
     "MPI_Accumulate MPI_Raccumulate",
     "l"},
    {"MPI_Ireduce* MPI_Iallreduce MPI_Iscan MPI_Iexscan", "ll"},
    {"MPI_Iscatterv MPI_Ialltoallv MPI_Ialltoallw MPI_Ineighbor_alltoallv MPI_Ineighbor_alltoallw", "l---l"},
    {"MPI_Igather* MPI_Iallgather* MPI_Iscatter MPI_Ialltoall MPI_Ineighbor_* MPI_Get_accumulate", "l--l"},
    {"MPI_File_iread_at* MPI_File_iwrite_at* MPI_File_read_at_all_begin MPI_File_write_at_all_begin", "--l"},
    {"MPI_File_iread* MPI_File_iwrite* MPI_File_read_all_begin MPI_File_write_all_begin MPI_Win_attach",
     "-l"},
    {"MPI_File_read_at*", "--w"},
    {"MPI_File_write_at*", "--r"},
    {"MPI_File_read*", "-w"},
    {"MPI_File_write*", "-r"},
    /* These may put a handler of their own in front of Teff's. */
    {"signal __sysv_signal sigaction MPI_Init MPI_Init_thread", ""}};

/* All those functions take integers and pointers, so one prototype that has enough of them serves each. */
#define EACH_ARGUMENT(prefix)                                                                       \
  prefix "a0," prefix "a1," prefix "a2," prefix "a3," prefix "a4," prefix "a5," prefix "a6," prefix \
         "a7," prefix "a8," prefix "a9," prefix "a10," prefix "a11"

static void write_wrapper(FILE *file, const char *name, const char *arguments) {
  fprintf(file,
          "long __real_%s(" EACH_ARGUMENT("long ") ");\nHOOK long __wrap_%s(" EACH_ARGUMENT("long ") ") {\n",
          name, name);
  for (size_t k = 0; arguments[k]; k++) {
    const char *use = strchr("rR", arguments[k]) ? "READ" : strchr("wW", arguments[k]) ? "WRITE" : "LASTING";
    if (strchr("RW", arguments[k]))
      fprintf(
          file,
          "  for (int k = 0; k < (int)a%zu; k++) teff_expose_(((void **)a%zu)[2 * k], TEFF_EXPOSE_%s_);\n",
          k + 1, k, use);
    else if (arguments[k] != '-')
      fprintf(file, "  teff_expose_((void *)a%zu, TEFF_EXPOSE_%s_);\n", k, use);
  }
  fprintf(file, "  const long result = __real_%s(" EACH_ARGUMENT("") ");\n%s  return result;\n}\n", name,
          *arguments ? "" : "  teff_reclaim_faults_();\n");
}

static bool has_sanitizer(symbol_list symbols) {
  for (size_t i = 0; i < symbols.count; i++)
    if (matches(symbols.item[i].name, "__asan_init __tsan_init __msan_init __lsan_init __hwasan_init"))
      return true;
  return false;
}

word_list write_hooks(FILE *file, const command *user, symbol_list symbols) {
  word_list wrapped = split_words(allocators), options = {0};
  if (last_option(user, "-shared"))
    fputs("#define TEFF_IN_LIBRARY_\n", file);
  else if (!has_sanitizer(symbols) && !option_is_on(user, "-fsanitize=*", "-fno-sanitize=all"))
    fputs("#define TEFF_INTERPOSES_\n", file);
  fputs(allocation_text, file);
  for (const elf_symbol *next = symbols.item; next < symbols.item + symbols.count; next++) {
    size_t row = 0;
    if (next->file || (next->is_defined && !has_sanitizer(symbols)) || has_word(wrapped, next->name))
      continue;
    while (row < COUNT_OF(buffers) && !matches(next->name, buffers[row].functions)) row++;
    if (row == COUNT_OF(buffers)) continue;
    write_wrapper(file, next->name, buffers[row].arguments);
    ADD(&wrapped, next->name);
  }
  for (size_t i = 0; i < wrapped.count; i++) ADD(&options, format("-Wl,--wrap=%s", wrapped.item[i]));
  ADD(&options, "-ldl");
  return options;
}
