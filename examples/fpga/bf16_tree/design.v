// A bfloat16 dot product, eight terms a clock. Every product and sum rounds to nearest even.
// Subnormals count as zero. Infinities and NaNs are not handled as operands.

// Rounds a significand whose top bit is the leading 1, or which is 0.
module bf16_round(input sign, input signed [9:0] exponent, input [19:0] significand,
                  output [15:0] y);
    wire half = significand[11], more = |significand[10:0], odd = significand[12];
`ifdef PLANTED_BUG
    wire up = half;  // ties go away from zero
`else
    wire up = half & (more | odd);
`endif
    wire [8:0] rounded = significand[19:12] + up;
    wire signed [9:0] e = exponent + $signed({1'b0, rounded[8]});
    assign y = significand == 0 || e <= 0 ? {sign, 15'h0000}
             : e >= 255                   ? {sign, 15'h7f80}
                                          : {sign, e[7:0], rounded[6:0]};
endmodule

module bf16_multiply(input [15:0] a, b, output [15:0] y);
    wire [15:0] product = a[14:7] == 0 || b[14:7] == 0 ? 0 : {1'b1, a[6:0]} * {1'b1, b[6:0]};
    wire [9:0] exponent = a[14:7] + b[14:7] - 127 + product[15];
    wire [15:0] normal = product[15] ? product : product << 1;
    bf16_round round(a[15] ^ b[15], exponent, {normal, 4'b0}, y);
endmodule

module bf16_add(input [15:0] a, b, output [15:0] y);
    wire swap = b[14:0] > a[14:0];
    wire [15:0] major = swap ? b : a, minor = swap ? a : b;
    wire [7:0] distance = major[14:7] - minor[14:7];

    // Eleven spare bits hold any addend that is large enough to change the result.
    wire [19:0] p = major[14:7] == 0 ? 0 : {2'b01, major[6:0], 11'b0};
    wire [19:0] q = minor[14:7] == 0 || distance > 11 ? 0 : {2'b01, minor[6:0], 11'b0} >> distance;
    wire [19:0] sum = a[15] == b[15] ? p + q : p - q;

    function [4:0] leading_zeros(input [19:0] value);
        integer i;
        begin
            leading_zeros = 0;
            for (i = 0; i < 20; i = i + 1)
                if (value[i]) leading_zeros = 19 - i;
        end
    endfunction
    wire [4:0] zeros = leading_zeros(sum);
    wire [9:0] exponent = major[14:7] + 1 - zeros;
    bf16_round round(sum == 0 ? a[15] & b[15] : major[15], exponent, sum << zeros, y);
endmodule

// Lane k of x and w is bits 16k + 15 to 16k.
module dot8(input clock, first, input [127:0] x, w, input [15:0] bias, output reg [15:0] sum);
    // The tree as a heap: node n adds nodes 2n and 2n + 1, and the products are nodes 8 to 15.
    wire [15:0] node[1:15];
    genvar k;
    for (k = 0; k < 8; k = k + 1) begin : lanes
        bf16_multiply multiply(x[16 * k +: 16], w[16 * k +: 16], node[8 + k]);
    end
    for (k = 1; k < 8; k = k + 1) begin : tree
        bf16_add add(node[2 * k], node[2 * k + 1], node[k]);
    end

    wire [15:0] next;
    bf16_add accumulate(first ? bias : sum, node[1], next);
    always @(posedge clock) sum <= next;
endmodule
