/* The calls into LLVM's OpenMP runtime that clang makes around atomic and critical constructs. The one that
 * enters a critical section is left out, and so refused. */
int __kmpc_global_thread_num(void *place) {
  (void)place;
  return 0;
}

void __kmpc_flush(void *place) {
  (void)place;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
