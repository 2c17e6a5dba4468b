kernelgate_module(check kg_cases kg_results)
target_link_libraries(kg_check PRIVATE GTest::gtest)
