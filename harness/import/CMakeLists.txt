kernelgate_module(import kg_results)
