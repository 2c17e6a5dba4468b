/* The functions of CUDA 12's runtime that CUDA 13 changed under the same name. A program that was linked
 * against libcudart.so.12 finds them here first. */
#include <stddef.h>

int cudaGraphGetEdges_v2(void* graph, void* from, void* to, void* data, size_t* count);
int cudaGraphAddDependencies_v2(void* graph, void* from, void* to, void* data, size_t count);
int cudaGraphRemoveDependencies_v2(void* graph, void* from, void* to, void* data, size_t count);
int cudaGraphNodeGetDependencies_v2(void* node, void* list, void* data, size_t* count);
int cudaGraphNodeGetDependentNodes_v2(void* node, void* list, void* data, size_t* count);
int cudaStreamUpdateCaptureDependencies_v2(void* stream, void* nodes, void* data, size_t count,
                                           unsigned flags);

int cudaRuntimeGetVersion(int* version) {
  if (version == NULL) return 1;
  *version = 12090;
  return 0;
}

int cudaGraphGetEdges(void* graph, void* from, void* to, size_t* count) {
  return cudaGraphGetEdges_v2(graph, from, to, NULL, count);
}

int cudaGraphAddDependencies(void* graph, void* from, void* to, size_t count) {
  return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}

int cudaGraphRemoveDependencies(void* graph, void* from, void* to, size_t count) {
  return cudaGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

int cudaGraphNodeGetDependencies(void* node, void* list, size_t* count) {
  return cudaGraphNodeGetDependencies_v2(node, list, NULL, count);
}

int cudaGraphNodeGetDependentNodes(void* node, void* list, size_t* count) {
  return cudaGraphNodeGetDependentNodes_v2(node, list, NULL, count);
}

int cudaStreamUpdateCaptureDependencies(void* stream, void* nodes, size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies_v2(stream, nodes, NULL, count, flags);
}
