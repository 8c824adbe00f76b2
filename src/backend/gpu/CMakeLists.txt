if(TEFF_GPU_ENABLED)
  target_sources(teff PRIVATE
    backend.c call.c chain_ends.c faults.c graph.c mailbox.c modules.c stream.c tiles.c
    cuda/driver.c cuda/fuse.c cuda/paste.c cuda/specialize.c cuda/splice.c)
else()
  target_sources(teff PRIVATE absent.c)
endif()
