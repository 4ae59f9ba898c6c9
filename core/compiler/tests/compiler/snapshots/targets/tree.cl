#pragma OPENCL FP_CONTRACT OFF
typedef struct { uint at[64]; } array_t0;

__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void usm_tree_kernel(
    uint __global* restrict value_30)
{
    __local array_t0 sums_0_v0;
    int stride_v2 = 0;
    int index_171 = (((int)((ulong)get_group_id(0))) * 64) + ((int)((ulong)get_local_id(0)));
    uint __global* value_37 = &value_30[(ulong)index_171];
    // tree()
    uint t_49 = *value_37;
    sums_0_v0.at[(ulong)((int)((ulong)get_local_id(0)))] = t_49;
    stride_v2 = 32;
    for (;;) {
        int stride_176 = stride_v2;
        if (!(stride_176 > 0)) {
            break;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (((int)((ulong)get_local_id(0))) < stride_176) {
            uint t_64 = sums_0_v0.at[(ulong)((int)((ulong)get_local_id(0)))];
            uint t_71 = sums_0_v0.at[(ulong)(((int)((ulong)get_local_id(0))) + stride_176)];
            sums_0_v0.at[(ulong)((int)((ulong)get_local_id(0)))] = t_64 + t_71;
        }
        stride_v2 = (int)(((uint)stride_176) / 2u);
    }
    uint t_86 = sums_0_v0.at[(ulong)((int)((ulong)get_local_id(0)))];
    (*value_37) = t_86;
}
