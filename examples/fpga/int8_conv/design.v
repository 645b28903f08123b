// One int8 multiply-accumulate a clock into 24 bits, and a rescale by a 16-bit multiplier.
module int8_unit #(parameter signed INPUT_ZERO = 0, OUTPUT_ZERO = 0) (
    input clock, first,
    input signed [7:0] x, w,
    input signed [23:0] bias,
    input signed [15:0] multiplier,
    input [5:0] shift,
    output reg signed [23:0] accumulator,
    output signed [7:0] y
);
    wire signed [8:0] centred = x - INPUT_ZERO;
    always @(posedge clock) accumulator <= (first ? bias : accumulator) + centred * w;

`ifdef PLANTED_BUG
    wire signed [40:0] half = 41'sd1 <<< (shift - 2);  // a quarter: outputs are at most 1 off
`else
    wire signed [40:0] half = 41'sd1 <<< (shift - 1);
`endif
    wire signed [40:0] scaled = ((accumulator * multiplier + half) >>> shift) + OUTPUT_ZERO;
    assign y = scaled > 127 ? 127 : scaled < -128 ? -128 : scaled[7:0];
endmodule
