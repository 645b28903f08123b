// Reads what nnref exported to vectors/, eight values a word, and writes y to dump/.
module testbench;
    localparam ROWS = 16, UNITS = 8, WORDS = 32 / 8;
    reg [127:0] xs[0:ROWS * WORDS - 1], ws[0:UNITS * WORDS - 1], biases[0:0], ys[0:ROWS - 1];

    reg clock = 0, first;
    reg [127:0] x, w;
    reg [15:0] bias;
    wire [15:0] sum;
    dot8 dut(clock, first, x, w, bias, sum);

    integer row, unit, word;
    initial begin
        $readmemh("vectors/t0.mem", xs);
        $readmemh("vectors/op0_weights.mem", ws);
        $readmemh("vectors/op0_bias.mem", biases);
        for (row = 0; row < ROWS; row = row + 1)
            for (unit = 0; unit < UNITS; unit = unit + 1) begin
                bias = biases[0][16 * unit +: 16];
                for (word = 0; word < WORDS; word = word + 1) begin
                    first = word == 0;
                    x = xs[row * WORDS + word];
                    w = ws[unit * WORDS + word];
                    #1 clock = 1;
                    #1 clock = 0;
                end
                ys[row][16 * unit +: 16] = sum;
            end
        $writememh("dump/t3.mem", ys);
        $finish;
    end
endmodule
