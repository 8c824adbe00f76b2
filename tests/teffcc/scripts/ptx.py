"""The PTX itself: what a run on the CPU cannot show, and that NVIDIA's assembler takes all of it."""

import struct

from support import *

SOURCE_TEXT = """#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff.h>
#include <teff/graph.h>
#ifdef TEFF_DEVICE_PASS
#include <teff/detail/gpu/primitives.h>
#else
static void teff_gpu_barrier_(void) {}
#endif
#define KERNEL(name, ...) TEFF_KERNEL(name, (i), inout_array(double, x), ##__VA_ARGS__)
typedef struct { char b[3]; } tiny;
typedef struct { double entry[100]; } table;
typedef struct { double entry[1000]; } large;

TEFF_KERNEL(stencil, (i, j), in(double, 2, u), inout(double, 2, next)) {
  teff_at(next, i, j) = teff_at(u, i - 1, j);
  teff_at(next, i, j + 1) = teff_at(u, i - 1, j) + teff_at(u, i + 1, j);
}
KERNEL(tiny_value, value(tiny, v)) { x[i] = v.b[0] + v.b[2]; }
KERNEL(indexed_value, value(table, v)) { x[i] = v.entry[i % 100]; }
KERNEL(large_value, value(large, v)) { x[i] = v.entry[i % 1000]; }
KERNEL(local_array) {
  double kept[27], sum = 0;
  for (int k = 0; k < 27; k++) sum += kept[k] = exp(x[i + k]);
  for (int k = 0; k < 27; k++) x[i + k] = log(kept[k] / sum);
}
KERNEL(rolled_by_choice) {
  double kept[27];
#pragma GCC unroll 1
  for (int k = 0; k < 27; k++) kept[k] = x[i + k];
  for (int k = 0; k < 27; k++) x[i + k] = kept[26 - k];
}
KERNEL(ordered) { x[1] = __atomic_fetch_add((int *)x, 1, __ATOMIC_SEQ_CST); }
KERNEL(relaxed) { x[1] = __atomic_fetch_add((int *)x, 1, __ATOMIC_RELAXED) + __atomic_load_n((int *)x, 0); }
KERNEL(quiet) { teff_atomic_add(x + i % 9, 1); }
KERNEL(acquiring) { __atomic_fetch_add((int *)x, 1, __ATOMIC_ACQUIRE); }
KERNEL(narrow) { __atomic_fetch_nand((char *)x, 1, 0); __atomic_store_n((short *)x + 1, 1, __ATOMIC_RELEASE); }
KERNEL(root) { x[i] = sqrtf((float)x[i]); }
KERNEL(square) { x[i] = pow(x[i], 2); }
KERNEL(modulo) { x[i] = fmod(x[i], 3); }
KERNEL(big_copy) { ((table *)x)[i] = ((table *)x)[i + 1]; }
typedef struct { double x, y, z; } point;
TEFF_ELEMENT(point);
static double across(point p) { return p.x * p.y + p.z; }
KERNEL(passes_struct, in_array(point, p)) { x[i] = across(p[(int)x[i]]); }
KERNEL(aborts) { if (x[i] < 0) abort(); x[i] = 1; }
KERNEL(WARP_SZ) { x[i] = 1; }
KERNEL(dead_code) { const int verbose = 0; if (verbose) fopen("log", "w"); x[i] = (double)(long double)x[0]; }
KERNEL(brain_float) {
#if defined TEFF_DEVICE_PASS && __clang_major__ > 18
  x[i] = (float)(__bf16)(float)x[i] + (float)*(__fp16 *)x;
#endif
}

static double odd(long n);
static double even(long n) { return n ? odd(n - 1) * odd(n / 2) : 1; }
static double odd(long n) { return n ? even(n - 1) - even(n / 3) : 2; }
KERNEL(recursive) { x[i] = even(i); }

static void meet(void) { teff_gpu_barrier_(); }
static void meet_twice(void) { teff_gpu_barrier_(); teff_gpu_barrier_(); }
static void (*const meetings[])(void) = {meet, meet_twice};
KERNEL(barrier, value(int, which)) {
  int odd = x[i] > 0;
  if (odd) x[i + 1] = 1;
  meetings[which]();
  if (odd) x[i + 2] = 2;
}

__attribute__((constructor)) static void early(void) { puts(getenv("HOME") ? "" : ""); }
__attribute__((used)) static void kept(void) { fclose(stdin); }
double original(double y) { return y + 1; }
double other_name(double y) __attribute__((alias("original")));
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
double cloned(double y) { return 3 * y; }
double cbrt(double y) { return 7 * y; }
KERNEL(own_function) { x[i] = cbrt(x[i]); }
KERNEL(among_host_code) { __asm__ volatile("" ::: "memory"); x[i] = cloned(other_name(x[i])); }
KERNEL(multiply_add, value(double, a)) { const double product = a * x[i]; x[i] = x[i + 1] - product; }
KERNEL(unfused, value(double, a)) {
#pragma STDC FP_CONTRACT OFF
  x[i] = a * x[i] + x[i + 1];
}
TEFF_KERNEL(triple, (i), each_in(double, x), each_out(double, y)) { *y = 3 * x; }
TEFF_KERNEL(add, (i), each_in(double, x), each_inout(double, y)) { *y += x; }

int main(void) {
  teff_view(double, 2) u = teff_new(double, "u", 9, 9), next = teff_new(double, "next", 9, 9);
  teff_view(double, 1) x = teff_new(double, "x", 9), y = teff_new(double, "y", 9);
  stencil(teff_range(1, 8, 1, 8), u, next);
  quiet(teff_over(x), x);
  teff_graph_begin();
  triple(teff_over(x), x, y);
  add(teff_over(x), x, y);
  teff_graph_free(teff_graph_end());
}
"""
RECURSES = 2


def flags_of(path, name):
    """An image's header stands before its entry's name."""
    header = rb"(?s)(.{4})%s.{4}%s\0//" % (re.escape(struct.pack("I", len(name) + 1)), name.encode())
    return struct.unpack("I", re.search(header, path.read_bytes())[1])[0]


@needs_gpu_support
class Ptx(TeffccTest):
    @classmethod
    def setUpClass(cls):
        folder = Folder(cls.addClassCleanup)
        folder.write("main.c", SOURCE_TEXT)
        folder.teffcc("main.c")
        cls.cache = folder.environment["TEFF_CACHE_DIR"]
        cls.images = folder.images()
        cls.flags = {name: flags_of(folder.path / "a.out", name) for name in cls.images}
        # Launches on the emulator leave their specialized code in the cache.
        folder.run("./a.out", TEFF_BACKEND="cuda", TEFF_CACHE_DIR="launched", LD_LIBRARY_PATH=str(PREFIX / "tests" / "emulator"))
        cls.specialized = {name: images[0] for entry in (folder.path / "launched").iterdir()
                           for name, images in images_in(entry).items()}

    def each(self, name, has=(), lacks=()):
        for image in self.images[name]:
            for pattern in has:
                self.assertRegex(image, f"(?s){pattern}")
            for pattern in lacks:
                self.assertNotRegex(image, f"(?s){pattern}")

    def test_images_keep_the_contract(self):
        for name, images in self.images.items():
            for image in images:
                self.assertRegex(image, rf"\.entry {name}\(\s+\.param \.align \d+ \.b8 \w+\[\d+\]\s+\)")
                self.assertEqual(image.count(".entry"), 1)
                for line in re.findall(r"(?m)^\.(?:visible |extern )?\.?(?:func|global|shared|const).*", image):
                    self.assertRegex(line, r"\b(teff_private_\w+|teff_shared|teff_locks|vprintf|__assertfail)\b")
            self.assert_assembles(images[0])

    def test_reads_are_global_cached_and_shared(self):
        self.each("stencil", has=[r"st\.global\.[fb]64"], lacks=[r"\.local", r"\b(ld|st)\.[fb]64", "teff_locks", r"\bcall"])
        # Newer versions of LLVM move all numbers as plain bits.
        unit_stride = self.specialized["stencil"].replace(".b64", ".f64")
        self.assertNotIn("ld.global.f64", unit_stride)
        # The body makes three reads and two writes, and one read repeats across a write.
        self.assertLessEqual(unit_stride.count("ld.global.nc.f64"), unit_stride.count("st.global.f64"))
        self.assertIn("ld.global.nc.f64", unit_stride)

    def test_specialized_code_waits_before_it_touches_memory(self):
        for image in self.specialized.values():
            self.assertNotRegex(image[:image.index("griddepcontrol.wait")], r"\b(ld|st|atom|red)\.(?!param)")
            self.assert_assembles(image)

    def test_a_chain_keeps_its_elements_in_registers_and_its_links_rounding(self):
        chain = self.specialized["triple_add"]
        self.assertEqual([len(re.findall(rf"\b{access}\.global\.[bf]64", chain)) for access in ("ld", "st")], [1, 1])
        self.assertRegex(chain, r"(?s)mul\.rn\.f64.*add\.rn\.f64")
        self.assertNotRegex(chain, r"fma|\.local")

    def test_rounding_is_settled(self):
        self.each("multiply_add", has=[r"fma\.rn\.f64"], lacks=[r"mul\S*\.f64"])
        self.each("unfused", has=[r"mul\.rn\.f64"], lacks=["fma"])
        # The driver may fuse an operation that names no rounding.
        for name in self.images:
            self.each(name, lacks=[r"\s(add|sub|mul)\.f(32|64)"])

    def test_users_definition_replaces_the_librarys(self):
        self.each("own_function", has=["0d401C000000000000"])

    def test_values_stay_in_the_parameter(self):
        self.each("tiny_value", lacks=[r"\.local", "u24"])
        self.each("indexed_value", has=[r"\.version 7\.7"], lacks=[r"\.local"])
        self.each("large_value", has=[r"\.version 8\.1"], lacks=[r"\.local"])

    def test_small_arrays_stay_in_registers(self):
        self.each("local_array", lacks=[r"\.local"])
        self.each("rolled_by_choice", has=[r"\.local"])

    def test_atomics_keep_their_ordering(self):
        self.each("ordered", has=[r"fence\.sc\.gpu.*atom\..*fence\.acq_rel\.gpu"])
        self.each("relaxed", has=[r"atom\.", r"ld\.(volatile|relaxed)"], lacks=["fence"])
        self.each("quiet", has=[r"red\.global\.add\.f64"], lacks=[r"atom\S*f64"])
        self.assertRegex(self.specialized["quiet"], r"red\.global\.add\.f64")
        self.each("acquiring", lacks=[r"\bred\."])
        self.each("narrow", has=[r"atom\S*cas.*fence\.acq_rel\.gpu.*st\.(volatile|relaxed)"])

    def test_math_is_exact_and_short(self):
        self.each("root", has=[r"sqrt\.rn\.f32"], lacks=["approx"])
        self.each("square", has=[r"mul\.rn\.f64"], lacks=[r"\bcall", "fma"])
        self.each("modulo", lacks=[r"cvt\.rzi\.f64\.f64"])

    def test_copies_move_words(self):
        self.each("big_copy", has=[r"ld\.global\.[ub]64"], lacks=[r"ld\S*\.[ub]8"])
        self.each("passes_struct", lacks=[r"ld\S*\.[ub]8", r"\.local"])

    def test_trap_does_not_fall_through(self):
        self.each("aborts", has=[r"trap;\s*(//[^\n]*\s*)*exit;"])

    def test_barrier_behind_a_pointer_is_not_copied(self):
        self.each("barrier", has=[r"barrier\.sync"])
        for image in self.images["barrier"]:
            self.assertLessEqual(image.count(".callprototype"), len(re.findall(r"setp\.(?:gt|leu)\.f64", image)))

    def test_only_recursion_asks_for_a_larger_stack(self):
        asking = [name for name, flags in self.flags.items() if flags & RECURSES]
        self.assertEqual(asking, ["recursive"])

    def test_only_iterations_without_loops_or_calls_are_straight(self):
        self.here.write("main.c", SOURCE_TEXT.split("int main")[0] + "int main(void) {" + "".join(
            f'printf("%u", teff_kernel_of_{name}.gpu->is_straight);' for name in ("stencil", "modulo", "big_copy", "barrier")
        ).join(["\n#ifndef TEFF_DEVICE_PASS\n", "\n#endif\n}"]))
        self.here.teffcc("main.c", TEFF_CACHE_DIR=self.cache)
        self.assertEqual(self.here.run("./a.out").strip(), "1000")

    def test_host_code_does_not_count(self):
        self.each("among_host_code", has=["0d4008000000000000"], lacks=["vprintf", r"\bcall"])
        self.assertIn("dead_code", self.images)
        self.assertIn("kernel_WARP_SZ", self.images)

    def test_programs_for_the_gpu_assemble(self):
        images = images_in(os.environ["TEFF_TEST_PROGRAM"])
        for name in ("evaluate_all", "run_features", "count", "look_up", "speak", "insist", "print_formats", "walk",
                     "walk_packed", "count_up"):
            self.assert_assembles(images[name][0])

    def test_fast_math_reaches_every_function(self):
        self.here.teffcc("-D_GNU_SOURCE -ffast-math -shared -fPIC " +
                         shlex.join([f"-I{TESTS.parent}/support", f"{TESTS}/run/math.c"]))
        self.assertNotIn(".extern .func", self.here.images()["evaluate_all"][0])

    def test_a_packed_wide_integer_keeps_its_place_or_is_refused(self):
        self.here.write("main.c", "#pragma pack(push, 8)\ntypedef struct { char c; __int128 w; long after; } s;\n#pragma pack(pop)\n" +
                        program(body="*y = helper((double)((const s *)(i * 4096))->after);"))
        if re.search(r"version 17\.", self.here.run(CLANG, "--version")) and os.uname().machine == "x86_64":
            self.assertIn("needs LLVM 18", self.here.teffcc("main.c", fails=True))
        else:
            self.here.teffcc("main.c")
            self.assertRegex(self.here.images()["twice"][0], r"\+24\]|, 24;")

    def test_aarch64_hosts_abi(self):
        """No cross linker is needed: the unit is packed here, and handed to the compiler."""
        self.here.write("arm.c", """#include <teff/detail/abi/gpu_launch.h>
            typedef struct { double *x, a[4]; unsigned bits : 3; } block;
            typedef struct { teff_gpu_head_ head; block arguments; } whole;
            static void join(void *total, const void *part) {}
            static void open(const void *p) {}
            static void flush(const void *p) {}
            static void deliver(const void *p, const void *total) {}
            __attribute__((noinline)) static double pick(block b, int i) { return b.a[i] + b.bits; }
            static void run(const void *p, const void *point, void *partial, const void *context) { const block *b = p;
              *b->x = __builtin_sin(pick(*b, __atomic_fetch_add((int *)b->x, 1, __ATOMIC_SEQ_CST))) * SCALE; }
            #define PART (void (*)(void))
            TEFF_EXPORT_GPU_(arm, whole, (sizeof(teff_gpu_head_), 0, 1, 4, {PART run, PART join, PART open, PART flush, PART deliver}),
                             TEFF_LAYOUT_(block, block))""")

        def lower(scale, **options):
            self.here.run(CLANG, "--target=aarch64-linux-gnu", "-ffreestanding", f"-I{PREFIX}/include", f"-DSCALE={scale}",
                          "-DTEFF_DEVICE_PASS", "-DTEFF_UNIT_=u", "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "arm.c")
            bitcode = (self.here.path / "arm.bc").read_bytes()
            header = struct.pack("8s24s10Q", b"teffIR6", b"u", 0, 0, 1, 1, 0, 0, 0, 1, 1, len(bitcode))
            (self.here.path / "unit").write_bytes(header + b"\0\0" + bitcode)
            self.here.run("objcopy", "--add-section", ".teff_units=unit", TEFFCC, "carrier")
            return self.here.run(PREFIX / "lib" / "teff" / "teff-compiler", "link", "carrier", "out", **options)

        self.assertIn("long double", lower("0.1L", fails=True))
        lower("0.1")
        image = images_in(next(self.here.path.glob("out*.code")))["arm"][0]
        self.assertRegex(image, r"(?s)\.b8 arm_param_0\[\d+\].*atom\.")
        self.assert_assembles(image)


main()
