kernelgate_module(inspect kg_support ${CMAKE_DL_LIBS})
