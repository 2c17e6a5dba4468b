kernelgate_module(worker kg_measure)
