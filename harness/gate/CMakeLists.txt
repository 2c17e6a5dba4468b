kernelgate_module(gate kg_config kg_results Boost::headers)
