// This file lists the known errors about the archs that a build compiles for. known_errors.inc
// explains the fields.
// clang-format off

table.add()
    .meaning("nvcc was given a malformed arch.")
    .phrase("unsupported gpu architecture")
    .phrase("is not defined for option gpu-architecture")
    .phrase("is not defined for option gpu-name")
    .only_if(names_malformed_arch)
    .analyser(analyse_malformed_arch);

table.add()
    .meaning("nvcc does not know the arch of this GPU.")
    .phrase("unsupported gpu architecture")
    .phrase("is not defined for option gpu-architecture")
    .phrase("is not defined for option gpu-name")
    .only_if(names_this_gpu)
    .explained_by({Id::kNvccNoArch, Id::kNvccOtherCuda, Id::kToolkitPaths, Id::kTorchNoCode})
    .analyser(analyse_unknown_arch);

table.add()
    .meaning("torch's builder cannot read that spelling of TORCH_CUDA_ARCH_LIST.")
    .phrase("unknown cuda arch")
    .only_if(names_misspelled_list)
    .explained_by({Id::kArchList})
    .proves(Id::kArchList)
    .fix("Write each arch with its dot, and separate them with semicolons, as in 8.0;8.6+PTX.");

table.add()
    .meaning("torch's builder does not know this GPU.")
    .phrase("unknown cuda arch")
    .only_if(names_this_gpu)
    .explained_by({Id::kTorchNoCode, Id::kTorchJit})
    .analyser(analyse_unknown_arch);

table.add()
    .meaning("The build asked for an arch that nvcc or torch's builder does not know.")
    .phrase("unsupported gpu architecture")
    .phrase("is not defined for option gpu-architecture")
    .phrase("is not defined for option gpu-name")
    .phrase("unknown cuda arch")
    .analyser(analyse_unknown_arch)
    .fix("Unset TORCH_CUDA_ARCH_LIST")
    .fix(suggest_run, ", or let run choose the archs:")
    .fix(if_run_is_unavailable, ".");

table.add()
    .meaning("A source uses warp functions that CUDA has dropped since Volta.")
    .phrase("identifier __shfl").followed_by("is undefined")
    .phrase("identifier __ballot is undefined")
    .phrase("identifier __any is undefined")
    .proves(Id::kBuildSources)
    .fix(kUseSyncForms);

table.add()
    .meaning("ptxas is from an older toolkit than nvcc.")
    .phrase("unsupported .version")
    .explained_by({Id::kToolkitPaths})
    .proves(Id::kBuildTools)
    .fix("Two toolkits are mixed on PATH, or in one conda environment. ")
    .fix(install_cuda_toolkit);

table.add()
    .meaning("A source uses a feature that one of the build's archs lacks.")
    .phrase("requires .target sm_")
    .phrase("not supported on .target")
    .phrase("without .sync is not supported")
    .phrase("cooperative_groups has no member")
    .phrase("only supported for sm_")
    .phrase("identifier __h").followed_by("is undefined")
    .phrase("identifier __dp4a is undefined")
    .phrase("identifier __ldg is undefined")
    .phrase("identifier __nanosleep is undefined")
    .phrase("identifier __match_any_sync is undefined")
    .phrase("overloaded function atomicadd").followed_by("argument types are: (double")
    .phrase("nvcuda has no member wmma")
    .phrase("name must be a namespace name").followed_by("nvcuda")
    .phrase("name followed by :: must be a class or namespace name").followed_by("wmma")
    .analyser(analyse_missing_feature)
    .fix("Build for your GPU alone")
    .fix(suggest_run, ", as run does:")
    .fix(if_run_is_unavailable, ": name its arch in TORCH_CUDA_ARCH_LIST.");

table.add()
    .meaning("The build found no GPU to build for.")
    .phrase("arch_list[-1] += +ptx")
    .phrase("_get_cuda_arch_flags").followed_by("list index out of range")
    .phrase("unknown compute capability. specify the target")
    .phrase("cuda_architectures is empty for target")
    .explained_by({Id::kTorchCpuOnly})
    .analyser(analyse_build_without_gpu);
