add_library(bench-harness STATIC answers.c lbm_answers.c serve.c timer.c)
target_include_directories(bench-harness PUBLIC .)
target_link_libraries(bench-harness PUBLIC m)
