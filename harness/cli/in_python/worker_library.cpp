// The worker as a library, which a Python process loads when a job has Python files. Both sides come from one
// release, so this is no stable interface.
#include "loader/plugin.hpp"
#include "worker/server.hpp"

extern "C" void kernelgate_serve(kg::loader::PythonLoader load_file) {
  kg::loader::set_python_loader(load_file);
  kg::worker::serve();
}

extern "C" void kernelgate_announce_compiler(bool is_running) { kg::worker::announce_compiler(is_running); }
