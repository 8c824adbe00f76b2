"""The layers of the source tree. Every folder with C files under src/ and include/teff/detail/ needs a row here."""

ABI, CPU, GPU, LIB = (f"include/teff/detail/{name}" for name in ("abi", "cpu", "gpu", "lib"))

BASE = ["src/base", ABI]
BACKEND = ["src/backend", "src/jit", *BASE]
CORE = ["src/core", *BACKEND]

# The compiler is one unit, whose folders may all include one another.
COMPILER = ["src/compiler"] + [
    f"src/compiler/{name}"
    for name in ("analysis", "common", "compose", "cpu", "device", "front", "front/loops", "ir", "link", "lower", "reach",
                 "target", "target/nvptx", "vectorize")
]

# What each folder may include, besides its own files and the public headers. The lowest layers come first.
MAY_INCLUDE = {
    ABI: [LIB],
    LIB: [ABI, GPU],
    CPU: [ABI, LIB],
    GPU: [ABI, LIB],
    "src/base": [ABI, LIB],
    "src/jit": BASE,
    "src/backend": BACKEND,
    "src/backend/cpu": [*BACKEND, CPU],
    "src/backend/debug": [*BACKEND, "src/backend/cpu"],
    "src/backend/overlap": BACKEND,
    "src/backend/gpu": [*BACKEND, "src/backend/overlap"],
    "src/backend/gpu/cuda": [*BACKEND, "src/backend/gpu"],
    "src/core": BACKEND,
    "src/tools": CORE,
    "src/copy": CORE,
    "src/plan": CORE,
    "src/graph": [*CORE, "src/plan"],
    "src/formula": [*CORE, "src/backend/cpu", CPU],
    "src/algorithms": BASE,
    "src/containers": [*BASE, "src/algorithms"],
    "src/random": [*CORE, "src/algorithms"],
    "src/interop": BASE,
    "src/mpi": BASE,
    "src/info": [],
    "src/static": [],
    **{folder: [*COMPILER, "src/jit", *BASE, CPU, GPU] for folder in COMPILER},
    "src/teffcc": ["src/compiler/common", "src/compiler/front", ABI],
    "src/teffcc/host": [],
    "src/compiler/front/host": [],
}

# A header of a higher layer that a folder may include and call all the same.
EXCEPTIONS = {"src/core": "src/tools/hooks.h"}

# These are not in libteff, so their functions have nothing to do with those of the same name there.
PROGRAMS = ("src/compiler", "src/info", "src/teffcc")

# System headers that only one folder, with those below it, may include.
CONFINED_HEADERS = {
    r"(llvm|clang)(-c)?/": "src/compiler",
    r"cuda\w*\.h|nvml\.h|nvrtc\.h": "src/backend/gpu/cuda",
    r"(hip|hsa)/": "src/backend/gpu/hip",
    r"(CL|OpenCL|level_zero)/": "src/backend/gpu/opencl",
}

WITHOUT_KERNELS = ["src/core"]

# The build writes these.
GENERATED_HEADERS = ["library_parts.h", "popped_names.h", "pushed_names.h", "stamp.h"]
