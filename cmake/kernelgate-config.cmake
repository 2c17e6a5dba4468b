# find_package(kernelgate): the targets kernelgate::kernelgate and kernelgate::sdk, and kernelgate_add_plugins.
include("${CMAKE_CURRENT_LIST_DIR}/kernelgate-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddPlugins.cmake")
