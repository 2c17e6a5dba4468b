kernelgate_module(support fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_link_libraries(kg_support PRIVATE kernelgate_xxhash)
