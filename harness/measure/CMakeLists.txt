kernelgate_module(measure kg_check)
target_link_libraries(kg_measure PRIVATE benchmark::benchmark)
