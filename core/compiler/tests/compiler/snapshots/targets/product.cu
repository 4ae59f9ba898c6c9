typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;

extern "C" __global__ void __launch_bounds__(64) usm_product_kernel(
    uint2 size_14_in,
    uint2 size_15_in,
    uint2 start_18_in,
    uint2 start_20_in,
    uint2 n_29_in,
    const float* __restrict__ a_30_in,
    const float* __restrict__ b_32_in,
    float* __restrict__ c_34)
{
    uint64 size_14 = (uint64)size_14_in.y << 32 | size_14_in.x;
    uint64 size_15 = (uint64)size_15_in.y << 32 | size_15_in.x;
    uint64 start_18 = (uint64)start_18_in.y << 32 | start_18_in.x;
    uint64 start_20 = (uint64)start_20_in.y << 32 | start_20_in.x;
    uint64 n_29 = (uint64)n_29_in.y << 32 | n_29_in.x;
    float* a_30 = (float*)a_30_in;
    float* b_32 = (float*)b_32_in;
    float sum_v2 = 0;
    float sum_v3 = 0;
    int k_v4 = 0;
    int index_152 = (((int)((uint64)blockIdx.x)) * 64) + ((int)((uint64)threadIdx.x));
    int y_155 = ((int)((uint64)blockIdx.y)) + ((int)start_18);
    int x_157 = index_152 + ((int)start_20);
    bool t_27 = (((int)((uint64)blockIdx.y)) < ((int)size_14)) & (index_152 < ((int)size_15));
    if (t_27) {
        float* c_41 = &c_34[(uint64)((((int)((uint64)blockIdx.y)) * ((int)size_15)) + index_152)];
        // product()
        sum_v3 = 0.0f;
        k_v4 = 0;
        for (;;) {
            float sum_66 = sum_v3;
            int k_169 = k_v4;
            if (k_169 >= ((int)n_29)) {
                sum_v2 = sum_66;
                break;
            }
            float t_54 = a_30[(uint64)((y_155 * ((int)n_29)) + k_169)];
            float t_59 = b_32[(uint64)((k_169 * ((int)n_29)) + x_157)];
            sum_v3 = fmaf(t_54, t_59, sum_66);
            k_v4 = k_169 + 1;
        }
        float sum_68 = sum_v2;
        (*c_41) = sum_68;
    }
}
