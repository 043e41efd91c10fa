// Turns the share of a pixel that an alpha mask covers into whole pixels or samples, by ordered dithering.

// Jimenez's interleaved gradient noise. Each triangle shifts it, or layers of foliage would all cover the same pixels.
float dither() {
    float noise = 52.9829189 * fract(dot(floor(gl_FragCoord.xy), vec2(0.06711056, 0.00583715)));
    return fract(noise + v_dither_shift);
}

// Whether anything is left of the fragment. This is alpha to coverage, done by hand since the frame's alpha is taken.
bool apply_mask(float coverage) {
    if (!MASKED) return true;
#if defined(LEAST_COVERAGE)
    return coverage > LEAST_COVERAGE;
#elif MASK_PER_SAMPLE
    int kept = 0;
    for (int number = 0; number < SAMPLES; number++) {
        float threshold = fract(dither() + float(number) / float(SAMPLES));
        if (coverage > threshold) kept |= 1 << number;
    }
    gl_SampleMask[0] = kept;
    return kept != 0;
#else
    return coverage > dither();
#endif
}
