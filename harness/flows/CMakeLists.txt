kernelgate_module(flows kg_job kg_gate kg_library)
