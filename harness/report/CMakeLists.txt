kernelgate_module(report kg_gate)
set_source_files_properties(painter.cpp PROPERTIES COMPILE_DEFINITIONS KERNELGATE_VERSION="${PROJECT_VERSION}")
