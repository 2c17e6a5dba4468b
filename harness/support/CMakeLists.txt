kernelgate_module(support fmt::fmt nlohmann_json::nlohmann_json Threads::Threads kernelgate_xxhash kernelgate_sdk ${CMAKE_DL_LIBS})
