// Reads the frame's attachments, multisampled or not.

#if SAMPLES > 1
#define FRAME_SAMPLER sampler2DMS
#else
#define FRAME_SAMPLER sampler2D
#endif

vec4 frame_sample(FRAME_SAMPLER attachment, int number) {
    return texelFetch(attachment, ivec2(gl_FragCoord.xy), number);
}
