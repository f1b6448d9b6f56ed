# The sources, relative to src/, that are compiled in a consumer's build. The list is the same on
# every platform: another platform's file compiles to nothing.
function(_tag_runtime_sources out)
  set(
    ${out}
    arch/arch.cpp
    arch/facts.cpp
    arch/releases.cpp
    arch/rules.cpp
    binary/elf.cpp
    binary/fatbin.cpp
    binary/library.cpp
    binary/libtorch.cpp
    binary/source.cpp
    guard/bridge.cpp
    guard/check_device.cpp
    guard/decision.cpp
    guard/message.cpp
    guard/this_module.cpp
    guard/verdict.cpp
    machine/driver_api.cpp
    machine/gpu_names.cpp
    machine/machine.cpp
    machine/probe.cpp
    machine/visibility.cpp
    plan/advice.cpp
    plan/manifest.cpp
    support/json.cpp
    support/os_posix.cpp
    support/os_windows.cpp
    support/shell.cpp
    support/text.cpp
    PARENT_SCOPE
  )
endfunction()

function(_tag_helper_sources out)
  set(
    ${out}
    configure/isolation.cpp
    configure/main.cpp
    configure/plan_target.cpp
    configure/protocol.cpp
    configure/survey.cpp
    PARENT_SCOPE
  )
endfunction()

# What the helper and the command line need beyond the runtime.
function(_tag_planner_sources out)
  set(
    ${out}
    arch/spec.cpp
    binary/elf_symbols.cpp
    binary/entry_points.cpp
    binary/pe_symbols.cpp
    binary/torch_settings.cpp
    machine/machine_file.cpp
    machine/toolkit.cpp
    plan/choose_toolkit.cpp
    plan/flags.cpp
    plan/install_toolkit.cpp
    plan/nvcc_flags.cpp
    plan/plan.cpp
    plan/source_archs.cpp
    plan/summary.cpp
    plan/verify.cpp
    plan/wishes.cpp
    support/commands.cpp
    support/encoding.cpp
    support/process_posix.cpp
    support/process_windows.cpp
    PARENT_SCOPE
  )
endfunction()

# The text of one file that includes all of these sources.
function(_tag_unity_text out)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  set(${out} "${text}" PARENT_SCOPE)
endfunction()
