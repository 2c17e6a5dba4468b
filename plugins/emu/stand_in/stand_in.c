/* A library with the name and the symbol versions of a vendor's runtime. It holds no code: the loader finds
 * each function in the emulator, on which it depends. */
typedef int kg_empty_library;
