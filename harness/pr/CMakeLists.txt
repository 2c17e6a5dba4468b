kernelgate_module(pr kg_build kg_gate kg_loader)
