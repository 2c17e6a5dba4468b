#include "support/emulated_environment.hpp"

#include <kernelgate/emu/journal.h>

#include "support/emulation.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/python.hpp"

namespace kg {

std::map<std::string, std::string> emulated_environment(const std::string& device,
                                                        const std::vector<fs::path>& python_path) {
  if (emulator_stand_ins().string().find(':') != std::string::npos)
    throw no_verdict("the dynamic loader cannot use {}, since it has a colon", emulator_stand_ins().string());
  std::string folders = python_package_folder();
  for (const fs::path& folder : python_path) folders += ":" + folder.string();
  return {{KG_EMU_DEVICE_VARIABLE, device},
          // Python then gives PyTorch and Triton the emulated device.
          {"PYTHONPATH", put_first(folders, "PYTHONPATH")},
          {"LD_AUDIT", put_first(emulator_stand_ins() / "libredirect.so", "LD_AUDIT")},
          // For programs that look for the runtime's file before they load it, as Triton does.
          {"LD_LIBRARY_PATH", put_first(emulator_stand_ins(), "LD_LIBRARY_PATH")}};
}

}  // namespace kg
