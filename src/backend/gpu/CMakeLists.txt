if(TEFF_GPU_ENABLED)
  target_sources(teff PRIVATE
    backend.c call.c chain.c code.c faults.c graph.c mailbox.c signaller.c stream.c tiles.c workspace.c cuda/driver.c)
else()
  target_sources(teff PRIVATE absent.c)
endif()
