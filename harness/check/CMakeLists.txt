kernelgate_module(check kg_cases kg_coverage kg_cost GTest::gtest)
