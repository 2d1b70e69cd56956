# libFuzzer comes with clang. Elsewhere the target is only compiled, so that it cannot rot.
if(CXLMPI_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_pool pool.c)
    target_link_options(fuzz_pool PRIVATE -fsanitize=fuzzer)
else()
    add_library(fuzz_pool OBJECT pool.c)
endif()
target_link_libraries(fuzz_pool PRIVATE core)
