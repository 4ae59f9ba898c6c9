typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;
typedef struct { uint at[64]; } array_t0;

extern "C" __global__ void __launch_bounds__(64) usm_tree_kernel(
    uint* __restrict__ value_30)
{
    __shared__ array_t0 sums_0_v0;
    int stride_v2 = 0;
    int index_172 = (((int)((uint64)blockIdx.x)) * 64) + ((int)((uint64)threadIdx.x));
    uint* value_37 = &value_30[(uint64)index_172];
    // tree()
    uint t_49 = *value_37;
    sums_0_v0.at[(uint64)((int)((uint64)threadIdx.x))] = t_49;
    stride_v2 = 32;
    for (;;) {
        int stride_177 = stride_v2;
        if (!(stride_177 > 0)) {
            break;
        }
        __syncthreads();
        if (((int)((uint64)threadIdx.x)) < stride_177) {
            uint t_64 = sums_0_v0.at[(uint64)((int)((uint64)threadIdx.x))];
            uint t_71 = sums_0_v0.at[(uint64)(((int)((uint64)threadIdx.x)) + stride_177)];
            sums_0_v0.at[(uint64)((int)((uint64)threadIdx.x))] = t_64 + t_71;
        }
        stride_v2 = (int)(((uint)stride_177) / 2u);
    }
    uint t_86 = sums_0_v0.at[(uint64)((int)((uint64)threadIdx.x))];
    (*value_37) = t_86;
}
