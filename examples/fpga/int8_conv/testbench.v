// Walks a 3x3 convolution with "same" padding over what nnref exported to vectors/, and writes the
// accumulators and y to dump/.
module testbench;
    localparam SIDE = 12, INPUTS = 3, OUTPUTS = 4, TAPS = 3 * 3 * INPUTS;
    localparam signed INPUT_ZERO = -5, OUTPUT_ZERO = 3;
    reg [7:0] xs[0:SIDE * SIDE * INPUTS - 1], ws[0:OUTPUTS * TAPS - 1], shifts[0:OUTPUTS - 1];
    reg [31:0] biases[0:OUTPUTS - 1];
    reg [15:0] multipliers[0:OUTPUTS - 1];
    reg [23:0] accumulators[0:SIDE * SIDE * OUTPUTS - 1];
    reg [7:0] ys[0:SIDE * SIDE * OUTPUTS - 1];

    integer i, tap, row, column, channel;
    reg clock = 0;
    reg [7:0] x, w;
    wire [23:0] accumulator;
    wire [7:0] y;
    int8_unit #(INPUT_ZERO, OUTPUT_ZERO) dut(clock, tap == 0, x, w, biases[channel][23:0],
                                             multipliers[channel], shifts[channel][5:0],
                                             accumulator, y);

    initial begin
        $readmemh("vectors/t0.mem", xs);
        $readmemh("vectors/op0_weights.mem", ws);
        $readmemh("vectors/op0_bias.mem", biases);
        $readmemh("vectors/op0_multipliers.mem", multipliers);
        $readmemh("vectors/op0_shifts.mem", shifts);
        for (i = 0; i < SIDE * SIDE * OUTPUTS; i = i + 1) begin
            channel = i % OUTPUTS;
            for (tap = 0; tap < TAPS; tap = tap + 1) begin
                row = i / OUTPUTS / SIDE + tap / INPUTS / 3 - 1;
                column = i / OUTPUTS % SIDE + tap / INPUTS % 3 - 1;
                if (row < 0 || row >= SIDE || column < 0 || column >= SIDE)
                    x = INPUT_ZERO;
                else
                    x = xs[(row * SIDE + column) * INPUTS + tap % INPUTS];
                w = ws[channel * TAPS + tap];
                #1 clock = 1;
                #1 clock = 0;
            end
            accumulators[i] = accumulator;
            ys[i] = y;
        end
        $writememh("dump/acc3.mem", accumulators);
        $writememh("dump/t3.mem", ys);
        $finish;
    end
endmodule
