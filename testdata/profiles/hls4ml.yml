Backend: Vitis
IOType: io_parallel
KerasModel: !keras_model 'project/keras_model.keras'
HLSConfig:
  Model:
    Precision:
      default: fixed<16,6>
    ReuseFactor: 1
  LayerType:
    Dense:
      Precision:
        weight: ap_fixed<6,1,AP_RND>
        accum: ap_fixed<20,8>
  LayerName:
    '#0':
      Precision:
        result: ufixed<8,4,RND_CONV,SAT,0>
        bias: auto
    Transpose_0:
      Trace: false
      Precision: auto
