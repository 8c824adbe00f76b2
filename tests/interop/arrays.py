"""DLPack against NumPy and, on a GPU, PyTorch. The argument is the library that arrays.c makes."""

import ctypes
import importlib.util
import os
import sys
import unittest
import weakref
from pathlib import Path

import numpy

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples" / "python"))
import capsules
from capsules import Taken, give

HOST, DEVICE = 0, 1
library = ctypes.CDLL(os.path.abspath(sys.argv.pop(1)))
for function in library.make, library.pass_back, library.pass_back_versioned, library.teff_queue_wrap:
    function.restype = ctypes.c_void_p
last_error = (ctypes.c_char * 1024).in_dll(library, "last_error")
ON_GPU = os.environ.get("TEFF_BACKEND") == "cuda"
if library.start() != 0:
    print(last_error.value.decode())
    sys.exit(77 if ON_GPU and "TEFF_TEST_NEEDS_GPU" not in os.environ else 1)


def indices(rows, columns):
    return numpy.add.outer(10.0 * numpy.arange(rows), numpy.arange(columns))


class Arrays(unittest.TestCase):
    def setUp(self):
        last_error.value = b""

    def tearDown(self):
        self.assertEqual(last_error.value, b"")
        self.assertEqual(library.teff_each_allocation(None, None), 0)

    def assert_refused(self, array, text):
        library.change_in_place(give(array))
        self.assertIn(text, last_error.value.decode())
        last_error.value = b""


class NumPy(Arrays):
    def test_a_kernel_changes_any_window_in_place(self):
        for window in [lambda a: a, lambda a: a.T, lambda a: a[1:5:2, ::-3], lambda a: a[2:2], lambda a: a[None, 3]]:
            array, wanted = numpy.ones((6, 7)), numpy.ones((6, 7))
            window(wanted)[...] += indices(*window(wanted).shape)
            library.change_in_place(give(window(array)))
            numpy.testing.assert_array_equal(array, wanted)

    def test_a_view_lives_as_long_as_its_array(self):
        array = numpy.from_dlpack(Taken(library.make(3, 4, HOST)))
        self.assertTrue(array.flags.f_contiguous)
        numpy.testing.assert_array_equal(array, indices(3, 4))
        self.assertEqual(library.teff_each_allocation(None, None), 1)

    def test_a_tensor_that_nothing_takes_is_deleted(self):
        self.assertEqual(Taken(library.make(3, 4, HOST)).__dlpack_device__(), (1, 0))

    def test_every_type_and_rank_passes_both_ways_with_no_copy(self):
        for code in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():
            for shape in [(), (5,), (2, 1, 2, 1, 2, 1, 2, 3)]:
                array = numpy.ones(shape, code)
                back = numpy.from_dlpack(Taken(library.pass_back(give(array), HOST)))
                self.assertEqual((back.dtype, back.shape, back.ctypes.data), (array.dtype, shape, array.ctypes.data))
                original = weakref.ref(array)
                del array
                self.assertIsNotNone(original())
                del back
                self.assertIsNone(original())

    @unittest.skipIf(numpy.lib.NumpyVersion(numpy.__version__) < "2.1.0", "versioned tensors need NumPy 2.1")
    def test_versioned_tensors(self):
        name, array = b"dltensor_versioned", numpy.array([True, False])
        given = array.__dlpack__(max_version=(1, 0))
        returned = library.pass_back_versioned(ctypes.c_void_p(capsules._pointer(given, name)))
        capsules._rename(given, b"used_dltensor_versioned")

        class Producer:
            def __dlpack__(self, **_):
                return capsules._new(returned, name, None)

        numpy.from_dlpack(Producer())[1] = True
        self.assertTrue(array.all())

    def test_refusals(self):
        self.assert_refused(numpy.ones((2, 2), "f4"), "holds 32-bit reals, but the view has rank 2 and holds 64-bit")
        self.assert_refused(numpy.lib.stride_tricks.as_strided(numpy.ones(3), (2, 3), (0, 8)), "broadcast")
        self.assert_refused(numpy.ones((1,) * 9), "rank 9")


@unittest.skipUnless(ON_GPU and importlib.util.find_spec("torch"), "needs PyTorch and the cuda back end")
class PyTorch(Arrays):
    SIDE = 4000  # large enough that a missing order between streams would show

    def setUp(self):
        super().setUp()
        self.torch = importlib.import_module("torch")
        self.wanted = self.torch.from_numpy(indices(self.SIDE, self.SIDE)).cuda()
        self.torch.cuda.synchronize()

    def exchange(self):
        before = library.transfers()
        made = self.torch.from_dlpack(Taken(library.make(self.SIDE, self.SIDE, DEVICE)))
        tensor = made * 2
        library.change_in_place(give(tensor))
        self.assertTrue(made.is_cuda and self.torch.equal(tensor, 3 * self.wanted))
        back = self.torch.from_dlpack(Taken(library.pass_back(give(tensor[1::2]), DEVICE)))
        self.assertEqual((back.data_ptr(), back.stride()), (tensor[1::2].data_ptr(), tensor[1::2].stride()))
        self.assertEqual(library.transfers(), before)

    def test_on_the_default_stream(self):
        self.exchange()

    def test_a_kernel_that_starts_early_follows_slow_work_on_the_default_stream(self):
        tensor = self.wanted.clone()
        for _ in range(20):
            self.torch.cuda._sleep(10**7)
            tensor.mul_(2)
            library.change_in_place(give(tensor))
        self.assertTrue(self.torch.equal(tensor, (2**21 - 1) * self.wanted))

    def test_on_a_stream_of_its_own(self):
        stream = self.torch.cuda.Stream()
        queue = ctypes.c_void_p(library.teff_queue_wrap(ctypes.c_void_p(stream.cuda_stream)))
        library.teff_use(queue)
        self.addCleanup(library.teff_queue_free, queue)
        with self.torch.cuda.stream(stream):
            self.exchange()

    def test_bfloat16_is_refused(self):
        self.assert_refused(self.wanted.bfloat16(), "type code 4")


unittest.main()
