// The errors that a call into the device's runtime can end with.
#pragma once

#include <cstdint>
#include <string>

namespace kg::device {

/// The numbers are CUDA's, and HIP's too.
enum class ErrorCode : std::int32_t {
  Success = 0,
  InvalidValue = 1,
  NoMemory = 2,
  InvalidConfiguration = 9,
  InvalidPitch = 12,
  InvalidSymbol = 13,
  InvalidCopyDirection = 21,
  MissingConfiguration = 52,
  InvalidFunction = 98,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  NoCodeForArch = 209,
  UnsupportedLimit = 215,
  FileNotFound = 301,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  IllegalAddress = 700,
  OutOfResources = 701,
  LaunchTimeout = 702,
  AlreadyRegistered = 712,
  NotRegistered = 713,
  Faulted = 719,  ///< From a call that waits, when a finding has stopped the work.
  CooperativeLaunchTooLarge = 720,
  NotSupported = 801,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
  CaptureUnmatched = 903,
  CaptureUnjoined = 904,
  CaptureImplicit = 906,
  CaptureWrongThread = 908,
  GraphUpdateFailure = 910,
  InvalidClusterSize = 912
};

struct RuntimeError {
  ErrorCode code;
  std::string reason;
};

}  // namespace kg::device
