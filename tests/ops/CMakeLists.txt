add_executable(exl3_test exl3_test.cpp)
target_include_directories(exl3_test PRIVATE "${PROJECT_SOURCE_DIR}/suites")
target_link_libraries(exl3_test PRIVATE kernelgate_sdk kernelgate_host Boost::headers GTest::gtest_main)
gtest_discover_tests(exl3_test DISCOVERY_MODE PRE_TEST TEST_PREFIX "ops." PROPERTIES LABELS unit)
