kernelgate_module(loader kg_support kernelgate_sdk ${CMAKE_DL_LIBS} kernelgate_binary)
