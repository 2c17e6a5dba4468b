kernelgate_module(cases kg_loader)
