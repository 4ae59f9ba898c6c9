typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;
typedef struct { float at[4]; } array_t0;
typedef struct __align__(16) { array_t0 items_0; } bundle_t1;

extern "C" __global__ void __launch_bounds__(64) usm_double_kernel(
    const bundle_t1* __restrict__ input_17_in,
    bundle_t1* __restrict__ out_19,
    uint2 size_23_in)
{
    bundle_t1* input_17 = (bundle_t1*)input_17_in;
    uint64 size_23 = (uint64)size_23_in.y << 32 | size_23_in.x;
    int index_280 = (((int)((uint64)blockIdx.x)) * 64) + ((int)((uint64)threadIdx.x));
    int t_282 = index_280 * 4;
    if ((t_282 + 4) <= ((int)size_23)) {
        bundle_t1 t_27 = input_17[(uint64)index_280];
        array_t0 t_169 = t_27.items_0;
        // double()
        float out_45 = (2.0f) * t_169.at[0];
        // double()
        float out_63 = (2.0f) * t_169.at[1];
        // double()
        float out_81 = (2.0f) * t_169.at[2];
        // double()
        float out_99 = (2.0f) * t_169.at[3];
        array_t0 t_178 = {{out_45, out_63, out_81, out_99}};
        bundle_t1 t_179 = {t_178};
        out_19[(uint64)index_280] = t_179;
    } else {
        float* input_103 = &input_17[(uint64)index_280].items_0.at[0];
        float* out_105 = &out_19[(uint64)index_280].items_0.at[0];
        if (t_282 < ((int)size_23)) {
            // double()
            float t_121 = *input_103;
            (*out_105) = (2.0f) * t_121;
        }
        float* input_126 = &input_17[(uint64)index_280].items_0.at[1];
        float* out_128 = &out_19[(uint64)index_280].items_0.at[1];
        if ((t_282 + 1) < ((int)size_23)) {
            // double()
            float t_144 = *input_126;
            (*out_128) = (2.0f) * t_144;
        }
        float* input_149 = &input_17[(uint64)index_280].items_0.at[2];
        float* out_151 = &out_19[(uint64)index_280].items_0.at[2];
        if ((t_282 + 2) < ((int)size_23)) {
            // double()
            float t_167 = *input_149;
            (*out_151) = (2.0f) * t_167;
        }
    }
}
