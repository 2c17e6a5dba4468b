kernelgate_module(coverage kg_loader)
