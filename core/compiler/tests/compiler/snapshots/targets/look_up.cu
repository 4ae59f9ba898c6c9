typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;
typedef struct __align__(1) { uchar x_0; uchar y_1; uchar z_2; uchar w_3; } vec4_t0;
typedef struct { uint64 at[2]; } array_t1;
typedef struct { uint64 at[3]; } array_t2;
typedef struct __align__(8) { uint site_0; uint step_1; array_t1 details_2; array_t2 item_3; } fault_t3;
typedef struct { uint at[1]; } array_t4;
typedef struct __align__(4) { array_t4 words_0; } wide_t5;

extern "C" __global__ void __launch_bounds__(64) usm_look_up_kernel(
    uint2 size_17_in,
    uint2 start_22_in,
    const vec4_t0* __restrict__ table_31_in,
    uint2 table_len_32_in,
    uint* __restrict__ key_33,
    fault_t3* fault_120,
    uint step_121)
{
    uint64 size_17 = (uint64)size_17_in.y << 32 | size_17_in.x;
    uint64 start_22 = (uint64)start_22_in.y << 32 | start_22_in.x;
    vec4_t0* table_31 = (vec4_t0*)table_31_in;
    uint64 table_len_32 = (uint64)table_len_32_in.y << 32 | table_len_32_in.x;
    uint64 fault_detail_v0 = 0;
    uint64 fault_detail_v1 = 0;
    uint fault_site_v2 = 0;
    int index_106 = (((int)((uint64)blockIdx.x)) * 64) + ((int)((uint64)threadIdx.x));
    uint64 index_14 = (uint64)index_106;
    if (index_106 < ((int)size_17)) {
        {
            {
                uint* key_40 = &key_33[(uint64)index_106];
                // look_up()
                uint t_41 = *key_40;
                int t_109 = (int)t_41;
                if (!(((uint)t_109) < ((uint)((int)table_len_32)))) {
                    fault_site_v2 = 1u;
                    fault_detail_v0 = (uint64)t_41;
                    fault_detail_v1 = table_len_32;
                    goto end_2;
                }
                wide_t5 t_89 = *((wide_t5*)(&table_31[(uint64)t_109].x_0));
                array_t4 t_90 = t_89.words_0;
                uint t_53 = (((uint)((uchar)t_90.at[0])) + ((uint)((uchar)(t_90.at[0] >> 8u)))) + ((uint)((uchar)(t_90.at[0] >> 24u)));
                (*key_40) = t_53;
                goto end_1;
            } end_2:;
            uint t_122 = fault_site_v2;
            if (t_122 != 0u) {
                uint t_126 = *(uint volatile*)&(*fault_120).site_0;
                if (t_126 == 0u) {
                    uint t_128 = (uint)atomicCAS((uint*)(&(*fault_120).site_0), (uint)0u, (uint)t_122);
                    if (t_128 == 0u) {
                        uint64 t_130 = fault_detail_v0;
                        uint64 t_131 = fault_detail_v1;
                        (*fault_120).step_1 = step_121;
                        array_t1 t_134 = {{t_130, t_131}};
                        (*fault_120).details_2 = t_134;
                        array_t2 t_136 = {{0uLL, 0uLL, index_14 + start_22}};
                        (*fault_120).item_3 = t_136;
                    }
                }
            }
        } end_1:;
    }
}
