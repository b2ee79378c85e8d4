"""The transforms, which write into the output array that `numpy.fft` allocates."""

from forewarn_model import invalidate


def fft(a, factor, axes, out):
    invalidate(out)
    return out


ifft = irfft = rfft_n_even = rfft_n_odd = fft
