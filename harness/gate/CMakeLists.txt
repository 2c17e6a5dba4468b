kernelgate_module(gate kg_verdict kg_cost Boost::headers)
