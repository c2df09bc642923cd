import sic.loader.Loader;
import sic.sim.vm.Machine;
import sic.sim.vm.Registers;

/**
 * Steps SicTools' machine in a bare loop, with none of the timers of its own programs,
 * and prints the registers as `tenon run --show` does. Arguments: an object file, and how many
 * instructions to run.
 */
public final class SicToolsRun {
    public static void main(String[] arguments) throws Exception {
        Machine machine = new Machine();
        if (!Loader.loadObj(machine, arguments[0])) {
            System.exit(1);
        }
        for (long left = Long.parseLong(arguments[1]); left > 0; left--) {
            machine.execute();
        }
        Registers r = machine.registers;
        System.out.printf(
                "A = %d%nX = %d%nB = %d%nS = %d%nT = %d%nPC = %d%nSW = %d%n",
                r.getAs(), r.getXs(), r.getBs(), r.getSs(), r.getTs(), r.getPC(), r.getSW());
    }
}
