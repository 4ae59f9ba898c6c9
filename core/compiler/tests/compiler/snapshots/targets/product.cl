#pragma OPENCL FP_CONTRACT OFF

__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void usm_product_kernel(
    ulong size_14,
    ulong size_15,
    ulong start_18,
    ulong start_20,
    ulong n_29,
    const float __global* restrict a_30_in,
    const float __global* restrict b_32_in,
    float __global* restrict c_34)
{
    float __global* a_30 = (float __global*)a_30_in;
    float __global* b_32 = (float __global*)b_32_in;
    float sum_v2 = 0;
    float sum_v3 = 0;
    int k_v4 = 0;
    int index_152 = (((int)((ulong)get_group_id(0))) * 64) + ((int)((ulong)get_local_id(0)));
    int y_155 = ((int)((ulong)get_group_id(1))) + ((int)start_18);
    int x_157 = index_152 + ((int)start_20);
    bool t_27 = (((int)((ulong)get_group_id(1))) < ((int)size_14)) & (index_152 < ((int)size_15));
    if (t_27) {
        ulong t_165 = (ulong)((((int)((ulong)get_group_id(1))) * ((int)size_15)) + index_152);
        float __global* c_41 = &c_34[t_165];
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
            float t_54 = a_30[(ulong)((y_155 * ((int)n_29)) + k_169)];
            float t_59 = b_32[(ulong)((k_169 * ((int)n_29)) + x_157)];
            sum_v3 = fma(t_54, t_59, sum_66);
            k_v4 = k_169 + 1;
        }
        float sum_68 = sum_v2;
        (*c_41) = sum_68;
    }
}
